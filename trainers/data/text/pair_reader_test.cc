#include "trainers/data/text/pair_reader.h"

#include <gtest/gtest.h>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "models/io/json.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {
namespace {

// Such as `"7" P H neutral; `.
std::string Read(std::string_view text, const PairFormat& format = {}) {
  WriteTestFile(TestFolder() / "data", text);
  std::string all;
  for (const Pair& row : ReadPairs(TestFolder() / "data", format).rows) {
    absl::StrAppend(&all, row.id(), " ", row.premise(), " ", row.hypothesis(), " ",
                    NameOf(row.label), "; ");
  }
  return all;
}

TEST(PairReaderTest, ReadsEachLayout) {
  for (
      const char* text : {
          R"({"uid": "7", "premise": "P", "hypothesis": "H", "label": "c", "reason": ""})",
          R"({"uid": "7", "context": "P", "hypothesis": "H", "model_label": "e", "label": "c"})",
          R"({"annotator_labels": ["neutral"], "gold_label": "contradiction", "pairID": "7", "sentence1": "P", "sentence2": "H"})",
          R"({"cid": 1, "fid": "7", "query": "H", "context": "P", "label": "REFUTES"})",
          R"({"idx": "7", "premise": "P", "hypothesis": "H", "label": 2})",
          R"({"id": "7", "premise": "P", "hypothesis": "H", "gold": "contradictory"})",
          "gold_label\tsentence1_parse\tsentence1\tsentence2\tpairID\tlabel1\ncontradiction\t(P)"
          "\tP\tH\t7\n",
          "index\tpairID\tsentence1\tsentence2\tlabel1\tgold_"
          "label\n7\tx\tP\tH\te\te\te\tcontradiction\n",
          "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\r\n7\tP\tH\t3."
          "3\tCONTRADICTION\r\n",
          "My data\n\nID;Premise;HYPOTHESIS;Gold Label\n7;\"P\";H; Contradiction\n;;;\nTotal;;;\n",
          R"([{"uid": "7", "context": "P", "statement": "H", "gold_label": "c"}])",
          R"({"id": "7", "claim": "H", "evidence": "P", "label": "REFUTES"})",
          "# My data\n"
          R"({"id": "7", "premise": "P", "hypothesis": "H", "label": "c"})",
      }) {
    EXPECT_EQ(Read(text), "\"7\" P H contradiction; ") << text;
  }
}

TEST(PairReaderTest, ReadsTwoWaySets) {
  EXPECT_EQ(Read("\"P\tH\tneutral\nP\tH\tentails\n"), "0 \"P H not_entailment; 1 P H entailment; ");
  EXPECT_EQ(Read("index\tquestion\tsentence\tlabel\n0\tQ\tS\tnot_entailment"),
            "\"0\" Q S not_entailment; ");
  EXPECT_EQ(Read("premise,hypothesis,label\nP,H,0",
                 {.label_order = {Label::kNotEntailment, Label::kEntailment}}),
            "0 P H not_entailment; ");
}

TEST(PairReaderTest, KeepsUnlabelledRowsAndRepeatedIds) {
  EXPECT_EQ(Read(R"({"id": 1, "premise": " ", "hypothesis": "H", "label": -1})"
                 "\n\n"
                 R"({"hypothesis": "H", "premise": "P", "id": 1})"),
            "1 empty H no label; 1 P H no label; ");
}

TEST(PairReaderTest, NanIsAMissingValue) {
  EXPECT_EQ(Read(R"({"id": NaN, "premise": NaN, "hypothesis": "H", "label": NaN, "x": -Infinity})"),
            "0 empty H no label; ");
}

TEST(PairReaderTest, ColumnsCanBeNamedOrNumbered) {
  EXPECT_EQ(Read("y,b,a\nn,H,P", {{"a", "B", "y"}}), "0 P H neutral; ");
  EXPECT_EQ(Read("n,H,P", {{"2", "1", "0"}}), "0 P H neutral; ");
  EXPECT_EQ(Read("y,b,a\nn,H,P", {{"2", "1", "0"}}), "0 P H neutral; ");
}

TEST(PairReaderTest, ATableWithNoHeaderLosesNoRow) {
  EXPECT_EQ(Read("\"P\nQ\",H,-\nP,H,2"), "0 P\nQ H no label; 1 P H contradiction; ");
  EXPECT_INPUT_ERROR(Read("P,H,entailmnt\nP,H,neutral"), "first line is a faulty row");
  EXPECT_INPUT_ERROR(Read("A man sits.,He rests.,entailmnt\nP,H,neutral", {{"0", "1", "2"}}),
                     "line 1 has the label 'entailmnt'");
  EXPECT_INPUT_ERROR(Read("P,H,e\npremise,hypothesis,label\nP,H,c"),
                     "line 1, 'P,H,e', could be a row");
}

TEST(PairReaderTest, FlagsMeantForOneFileLeaveAnotherAlone) {
  EXPECT_EQ(Read(R"({"premise": "NaN", "hypothesis": "H", "label": 2, "reason": NaN})",
                 {{"a", "b", "y"}, {Label::kEntailment, Label::kNotEntailment}}),
            "0 NaN H contradiction; ");
}

TEST(PairReaderTest, NamesTheFileTheLineAndTheCause) {
  EXPECT_INPUT_ERROR(Read("premise,hypothesis,label\nP,H,e\nP,H,maybe"),
                     "data: line 3 has the label 'maybe'");
  EXPECT_INPUT_ERROR(Read("premise,hypothesis,label\nP,H,1"), "--label_order");
  EXPECT_INPUT_ERROR(Read("premise,hypothesis,label\nP,p,H,e"), "line 2 has 4 columns");
  EXPECT_INPUT_ERROR(Read("premise,hypothesis\ncaf\xe9,H"), "line 2 is not UTF-8");
  EXPECT_INPUT_ERROR(Read("premise,hypothesis\n"), "no rows");
  EXPECT_INPUT_ERROR(Read("\n"), "it is empty");
  EXPECT_INPUT_ERROR(Read("a,b,y\n"), "--premise_column");
  EXPECT_INPUT_ERROR(Read("{\"a\": 1}"), "line 1 has no premise and hypothesis among 'a'");
  EXPECT_INPUT_ERROR(Read("\n{\"premise\": "), "line 2 is not valid JSON");
  EXPECT_INPUT_ERROR(Read("Notes\nA;B;Y\nP;H;x"), "among 'A', 'B', 'Y'");
  EXPECT_INPUT_ERROR(Read("premise,hypothesis\n" + std::string(kLongestText + 1, 'x') + ",H"),
                     "line 2 has a text that is longer than the limit of 4 MB");
}

TEST(PairReaderTest, AHeaderIsNeverData) {
  EXPECT_EQ(Read("0,1,2\nP,H,c"), "0 P H contradiction; ");
  EXPECT_EQ(Read("a,b\nIt is red.,H", {{"0", "1"}}), "0 It is red. H no label; ");
  EXPECT_INPUT_ERROR(Read("a,b,c\nIt is red.,H,neutral"), "'a', 'b', 'c'; name them");
  EXPECT_EQ(Read("neutral\tP\tQ"), "0 P Q neutral; ");
}

std::string Warnings(std::string_view text, const PairFormat& format = {}) {
  WriteTestFile(TestFolder() / "data", text);
  return absl::StrJoin(ReadPairs(TestFolder() / "data", format).warnings, "\n");
}

TEST(PairReaderTest, WarnsOfLabelsThatMayBeMisread) {
  using testing::HasSubstr;
  const char* const two_way = "premise,hypothesis,label\nP,H,entailment\nP,H,neutral";
  EXPECT_THAT(Warnings(two_way), HasSubstr("has no contradiction"));
  EXPECT_EQ(Read(two_way, {.label_order = {Label::kEntailment, Label::kNotEntailment}}),
            "0 P H entailment; 1 P H not_entailment; ");
  EXPECT_THAT(Warnings("premise,hypothesis,answer\nP,H,neutral"), HasSubstr("the column 'answer'"));
  EXPECT_THAT(Warnings(R"({"premise": "P", "hypothesis": "H", "nli_label": 1})"),
              HasSubstr("'nli_label'"));
  EXPECT_THAT(Warnings("premise,hypothesis,label,gold\nP,H,c,e"), HasSubstr("the column 'gold'"));
  EXPECT_THAT(Warnings("premise,hypothesis\nP,H", {{"body"}}), HasSubstr("so 'premise' is read"));
  EXPECT_EQ(Read("premise,hypothesis\nP,H", {{"1", "0"}}), "0 H P no label; ");
  EXPECT_EQ(Warnings("premise,hypothesis,model_label,label\nP,H,e,c"), "");
}

TEST(PairReaderTest, RowsInAreRowsUsedPlusRowsReported) {
  for (int seed = 0; seed < 1500; ++seed) {
    KeyedRandom random(RandomUse::kDemoData, {seed});
    const auto any = [&](std::vector<std::string> choices) {
      return choices[random.Below(std::ssize(choices))];
    };
    const std::string dialect =
        any({",", ", ", ";", "|", "\t", "raw", "lines", "array", "indented"});
    const bool json = dialect.size() > 3;
    const std::string end = any({"\n", "\r\n", "\n\n"});
    const bool quotes_all = random.Chance(0.3);
    const bool has_header = !json && random.Chance(0.7);
    const auto row = [&](std::vector<std::string> fields) {
      if (json) {
        return ToJson(
            Value::Dict{{"premise", fields[0]}, {"hypothesis", fields[1]}, {"label", fields[2]}},
            dialect == "indented" ? 2 : 0);
      }
      for (std::string& field : fields) {
        if (dialect != "raw" &&
            (quotes_all || field.find_first_of("\"\n" + dialect.substr(0, 1)) != field.npos)) {
          field = "\"" + absl::StrReplaceAll(field, {{"\"", "\"\""}}) + "\"";
        }
      }
      return absl::StrJoin(fields, dialect == "raw" ? "\t" : dialect);
    };
    const auto sentence = [&] {
      return any({"A man sits.", "# of cats: 3", "Yes, no; or a|b", "He said \"no\" twice", "null",
                  "café 猫 =1+1", "label", dialect == "raw" ? "{x}" : "two\nlines"}) +
             " ok.";
    };

    std::string text = any({"", "\ufeff"});
    int64_t others = 0;
    const auto maybe = [&](const std::string& line) {
      if (!random.Chance(0.3)) return;
      text += line + end;
      ++others;
    };
    if (has_header || dialect == "lines")
      maybe(any({"My data", "# Exported, at last; v2", "Claims, 2024"}));
    if (has_header) text += row({"premise", "hypothesis", "label"}) + end;
    if (dialect == "array") text += "[";
    std::vector<std::string> written;
    for (int64_t left = 1 + random.Below(6); left > 0; --left) {
      const std::vector<std::string> fields = {sentence(), sentence(),
                                               any({"entailment", "neutral", "contradiction"})};
      written.push_back(absl::StrJoin(fields, "/"));
      text += row(fields) + (dialect != "array" ? end : left > 1 ? "," : "]");
      if (has_header)
        maybe(random.Chance(0.5) ? row({"premise", "hypothesis", "label"}) : "# checked");
    }

    WriteTestFile(TestFolder() / "data", text);
    PairSet set;
    ASSERT_EQ(InputErrorOf([&] { set = ReadPairs(TestFolder() / "data", {}); }), "") << text;
    std::vector<std::string> used;
    for (const Pair& pair : set.rows)
      used.push_back(absl::StrCat(pair.premise(), "/", pair.hypothesis(), "/", NameOf(pair.label)));
    ASSERT_EQ(used, written) << text;
    ASSERT_EQ(set.skipped_lines, others) << text;
    const std::string said = absl::StrJoin(set.warnings, "\n");
    ASSERT_EQ(said.find(absl::StrCat("has ", others, " line")) != said.npos, others > 0) << text;
  }
}

}  // namespace
}  // namespace lockstep
