#include "trainers/text/text_score.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "distributed/base/file_text.h"
#include "models/io/json.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

using enum Label;
using testing::HasSubstr;

TextScore ScoreOf(const PairSet& set, const TextHead& head, const std::vector<double>& outputs) {
  const auto target = head.MakeTarget(set.two_way);
  std::vector<int64_t> rows(set.rows.size());
  std::iota(rows.begin(), rows.end(), 0);
  return {
      set, target,
      TextScore::Keep(set, *target, rows, at::tensor(outputs).view({std::ssize(set.rows), -1}))};
}

TextScore Score(const PairSet& set) {  // Predicts neutral, contradiction, neutral and entailment.
  return ScoreOf(set, TextHead::Nli(false), {0, 1, 0, 0, 0, 1, 0, 1, 0, 1.5, 0, 0});
}

PairSet Set(Label other) {
  return {.name = "dev",
          .rows = {{"7", "", "", other},
                   {"7", "", "", other},
                   {"8", "", "", kEntailment},
                   {"\"x\"", "", "", kNone}},
          .two_way = other == kNotEntailment};
}

PairSet SetOf(const std::vector<double>& targets) {
  PairSet set{.name = "dev"};
  for (const double target : targets) set.rows.emplace_back("0", "text", "", kNone).target = target;
  return set;
}

TEST(TextScoreTest, LeavesOutUnlabelledRowsAndMergesForTwoWaySets) {
  EXPECT_THAT(ToJson(Score(Set(kNeutral)).Fields()), HasSubstr("[[0,1,0],[0,1,1],[0,0,0]]"));
  const PairSet two_way = Set(kNotEntailment);
  EXPECT_THAT(ToJson(Score(two_way).Fields()), HasSubstr("[[0,1],[0,2]]"));
  EXPECT_EQ(EvaluationTag(1, 20, {Score(two_way)}), "e(1)|i(20)|dev#(0.6667)");
  EXPECT_LE(EvaluationTag(1, 20, std::vector(50, Score(two_way))).size(), 255);
}

TEST(TextScoreTest, PredictsEveryRow) {
  const PairSet set = Set(kNeutral);
  TextScore::WritePredictions({Score(set)}, [](const std::string& name, std::string_view text) {
    WriteTestFile(TestFolder() / name, text);
  });
  const std::string lines = FileText(TestFolder() / "dev.jsonl");
  EXPECT_EQ(std::ranges::count(lines, '\n'), 4);
  EXPECT_THAT(lines, testing::EndsWith("{\"uid\":\"x\",\"logits\":[1.5,0.0,0.0],\"predicted_"
                                       "label\":\"e\",\"truncated\":false}\n"));
  EXPECT_EQ(
      ParseJson(FileText(TestFolder() / "results_dict.json"))->At("dev").At("total_count").AsInt(),
      3);
}

TEST(TextScoreTest, MacroF1LeavesOutAClassThatNeverOccurs) {
  const TextHead head{{TargetKind::kClasses, {"a", "b\n", "c"}}};
  const PairSet set = SetOf({0, 0, 1, NAN});
  const auto score = ScoreOf(set, head, {1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1});
  const Value fields = score.Fields();
  EXPECT_DOUBLE_EQ(fields.At("macro_f1").AsNumber(), 200.0 / 3);
  EXPECT_EQ(ToJson(fields.At("precision")), "[100.0,50.0,0.0]");
  EXPECT_EQ(ToJson(fields.At("recall")), "[50.0,100.0,0.0]");
  EXPECT_EQ(std::ranges::count(score.Text(), '\n'), 8);
}

TEST(TextScoreTest, CorrelationsAverageTiesAndAConstantHasNone) {
  const TextHead head{{TargetKind::kRegression}};
  const PairSet set = SetOf({1, 2, 2, 7, NAN});
  const Value fields = ScoreOf(set, head, {1, 3, 2, 4, 9}).Fields();
  EXPECT_DOUBLE_EQ(fields.At("pearson").AsNumber(), 9 / std::sqrt(22 * 5));
  EXPECT_DOUBLE_EQ(fields.At("spearman").AsNumber(), 4.5 / std::sqrt(4.5 * 5));
  EXPECT_DOUBLE_EQ(fields.At("mse").AsNumber(), 2.5);
  const auto constant = ScoreOf(set, head, {0.1, 0.1, 0.1, 0.1, 0});
  EXPECT_THAT(ToJson(constant.Fields()), HasSubstr(R"("pearson":null)"));
  EXPECT_EQ(constant.value(), 0);
}

TEST(TextScoreTest, TwoWordsAddUpAThreeWayModelsOtherClassesAsAPredictionDoes) {
  const TextHead head = TextHead::Nli(false, ParseLabelMap("yes:e,no:not_entailment"));
  const PairSet set{.rows = {{"0", "", "", kNotEntailment}, {"1", "", "", kEntailment}}};
  EXPECT_EQ(ScoreOf(set, head, {0.1, 0, 0, 1, 0, 0}).value(), 1);
}

}  // namespace
}  // namespace lockstep
