#include "trainers/data/image/datasets/label_list.h"

#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/keyed_random.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

std::string Text(const Catalog& catalog) {
  std::string text;
  for (size_t i = 0; i < catalog.names.size(); ++i) {
    absl::StrAppend(&text, catalog.FileOf(i).string(), "=");
    if (!catalog.labels.empty())
      absl::StrAppend(&text, catalog.labels[i], catalog.classes[catalog.labels[i]]);
    text += " ";
  }
  return text;
}

std::string said;  // The warnings of the last Read.

std::string Read(const std::string& content, const ListOptions& options = {}) {
  for (const char* name : {"a b.jpg", "x/c.PNG", "images/7.jpg"})
    WriteTestFile(TestFolder() / name, "");
  WriteTestFile(TestFolder() / "list", content);
  Listing notes;
  const LabelList list =
      ReadLabelList(TestFolder(), "list", {options, notes.stamps, notes.warnings});
  said = absl::StrJoin(notes.warnings, "\n");
  return Text(list.train) + (list.val.names.empty() ? "" : "| " + Text(list.val));
}

TEST(LabelListTest, EveryWayOfSavingATableGivesOneResult) {
  for (int seed = 0; seed < 300; ++seed) {
    KeyedRandom random(RandomUse::kDemoData, {seed});
    const auto any = [&](std::vector<std::string> choices) {
      return choices[random.Below(std::ssize(choices))];
    };
    const std::string delimiter = any({",", ", ", ";", "\t", "|"});
    const std::string end = any({"\n", "\r\n", "\n\n"});
    const std::string quote = any({"", "\""});
    const bool swapped = random.Chance(0.5);
    const auto row = [&](const std::string& path, const std::string& label) {
      return absl::StrCat(quote, swapped ? label : path, quote, delimiter, quote,
                          swapped ? path : label, quote, end);
    };
    const std::string content =
        any({"", "\xef\xbb\xbf"}) + any({"", "My photos" + end}) +
        any({"", row("path", "label"), row("File Name", "Class"), row("Bild", "Art")}) +
        row("a b.jpg", "sea lion") + row(any({"x/c.PNG", "x\\c.PNG"}), "Ant");
    EXPECT_EQ(Read(content), "a b.jpg=1sea lion x/c.PNG=0Ant ") << content;
  }
}

TEST(LabelListTest, ReadsTheUsualLayouts) {
  EXPECT_EQ(Read("a b.jpg 10\nx/c.PNG  2.0\n"), "a b.jpg=1010 x/c.PNG=22 ");
  EXPECT_EQ(Read("a b.jpg\nx/c.PNG\n"), "a b.jpg= x/c.PNG= ");
  EXPECT_EQ(Read("a b.jpg,-1\nx/c.PNG,-1\n"), "a b.jpg= x/c.PNG= ");
  EXPECT_EQ(Read("id,breed\n7,pug\n"), "images/7.jpg=0pug ");
  EXPECT_EQ(Read(",file,width,label,split\n0,a b.jpg,9,p,train\n1,x/c.PNG,9,p,Valid\n"),
            "a b.jpg=0p | x/c.PNG=0p ");
}

TEST(LabelListTest, NamesTheLineAndTheCause) {
  EXPECT_INPUT_ERROR(Read("a b.jpg,p\nx/c.PNG,\n"), "line 2 has no label");
  EXPECT_INPUT_ERROR(Read("a b.jpg,2.0\nx/c.PNG,-1.0\n"), "line 2 has no label");
  EXPECT_INPUT_ERROR(Read("a b.jpg,p\nTotal,1\nx/c.PNG,q\n"), "line 2 has 'Total'");
  EXPECT_INPUT_ERROR(Read("a b.jpg,0,1\n"), "could be the label");
  EXPECT_INPUT_ERROR(Read("gone.jpg,p\n"), "gone.jpg, which does not exist");
  EXPECT_INPUT_ERROR(Read("just words\n"), "no line names an image");
}

TEST(LabelListTest, EachSplitIsReadFromItsOwnFolder) {
  for (const char* name : {"train/1.jfif", "train/2.png", "test/2.png"})
    WriteTestFile(TestFolder() / name, "");
  EXPECT_EQ(Read("fname,subset\n2.png,train\n2.png,test\n"), "train/2.png= | test/2.png= ");
  EXPECT_EQ(Read("name,label,is_valid\n1.jfif,p,False\n2.png,p,True\n"),
            "train/1.jfif=0p | train/2.png=0p ");
  EXPECT_EQ(Read("1.jfif,p\n2.png,q\n"), "train/1.jfif=0p train/2.png=1q ");
  EXPECT_INPUT_ERROR(Read("1.jfif,3\n2.png,NaN\n"), "line 2 has no label");
  EXPECT_INPUT_ERROR(Read("1.jfif,p\n2.png,#REF!\n"), "line 2 has no label");
}

using testing::HasSubstr;

TEST(LabelListTest, RowsInAreRowsUsedPlusRowsReported) {
  const std::vector<std::string> paths = {"a b.jpg", "x/c.PNG", "#1.jpg", "café 猫.png",
                                          "label.jpg"};
  for (const std::string& path : paths) WriteTestFile(TestFolder() / path, "");
  for (int seed = 0; seed < 1500; ++seed) {
    KeyedRandom random(RandomUse::kDemoData, {seed});
    const auto any = [&](std::vector<std::string> choices) {
      return choices[random.Below(std::ssize(choices))];
    };
    const std::string delimiter = any({",", ", ", ";", "\t", "|", " ", "json"});
    const bool is_table = delimiter != " " && delimiter != "json";
    const std::string end = any({"\n", "\r\n", "\r", "\n\n"});
    const bool quotes_all = is_table && random.Chance(0.3);
    const bool swapped = is_table && random.Chance(0.3);
    const auto row = [&](const std::string& path, const std::string& label) {
      if (delimiter == "json")
        return absl::StrCat(R"({"file_name": ")", path, R"(", "label": ")", label, "\"}", end);
      std::vector<std::string> fields =
          swapped ? std::vector{label, path} : std::vector{path, label};
      for (std::string& field : fields) {
        if (quotes_all || (is_table && absl::StrContains(field, delimiter[0])))
          field = "\"" + field + "\"";
      }
      return absl::StrJoin(fields, delimiter) + end;
    };

    std::string text = any({"", "\ufeff"});
    int64_t others = 0;
    const auto maybe = [&](const std::string& line) {
      if (!random.Chance(0.3)) return;
      text += line;
      ++others;
    };
    maybe(any({"My photos", "# such as a b.jpg", "Photos, 2024; v2"}) + end);
    const bool has_header = is_table && random.Chance(0.6);
    if (has_header) text += row("path", "label");
    if (is_table && !has_header)
      maybe(random.Chance(0.5) ? row("Bild", "Art") : swapped ? row("1", "0") : row("0", "1"));
    std::vector<std::string> written;
    for (int64_t left = 1 + random.Below(6); left > 0; --left) {
      const std::string path = any(paths);
      const std::string label =
          any({"tench, Tinca tinca", "goldfish", "a;b", "either|or", "sea lion", "image", "class"});
      written.push_back(path + "=" + label);
      text += row(path, label);
      if (delimiter != "json")
        maybe(has_header && random.Chance(0.5) ? row("path", "label") : "# checked" + end);
    }

    WriteTestFile(TestFolder() / "list", text);
    const ListOptions options{.scheme = {.kind = TargetKind::kClasses, .is_surely_single = true}};
    Listing notes;
    Catalog catalog;
    ASSERT_EQ(
        InputErrorOf([&] {
          catalog =
              ReadLabelList(TestFolder(), "list", {options, notes.stamps, notes.warnings}).train;
        }),
        "")
        << text;
    std::vector<std::string> used;
    for (size_t i = 0; i < catalog.labels.size(); ++i)
      used.push_back(catalog.names[i] + "=" + catalog.classes[catalog.labels[i]]);
    ASSERT_EQ(used, written) << text;
    const std::string warnings = absl::StrJoin(notes.warnings, "\n");
    ASSERT_EQ(absl::StrContains(
                  warnings, others == 0 ? "passed over" : absl::StrCat("has ", others, " line")),
              others > 0)
        << text;
  }
}

TEST(LabelListTest, ALineThatCouldBeARowIsNoTitle) {
  EXPECT_INPUT_ERROR(Read("a b.jgp,p\nx/c.PNG,p\n"), "line 1, 'a b.jgp,p', could be a row");
  EXPECT_INPUT_ERROR(Read("a b.jpg,p\npath,label\nx/c.PNG,p\n"), "could be a row");
  EXPECT_INPUT_ERROR(Read("6,pug\nid,breed\n7,pug\n"), "could be a row");
}

TEST(LabelListTest, FlagsSayWhatTheLayoutDoesNot) {
  const char* const list = "case,shot,dx,age\n1,7,p,50\n";
  EXPECT_INPUT_ERROR(Read(list), "among 'case', 'shot', 'dx', 'age'; name it with --path_column");
  EXPECT_INPUT_ERROR(Read(list, {"shot"}), "with --label_column");
  EXPECT_INPUT_ERROR(Read(list, {"shot", "dz"}), "no column 'dz'");
  EXPECT_EQ(Read(list, {"shot", "dx"}), "images/7.jpg=0p ");
  EXPECT_EQ(Read("1,7,p\n", {"1", "2"}), "images/7.jpg=0p ");
  EXPECT_EQ(Read("c.PNG,p\n", {.image_root = TestFolder() / "x"}), "x/c.PNG=0p ");
  EXPECT_EQ(Read("a b.jpg,caf\xe9\n", {.encoding = "latin1"}), "a b.jpg=0café ");
  EXPECT_EQ(Read("a b.jpg,caf\xe9\n"), "a b.jpg=0caf\xe9 ");
  EXPECT_THAT(said, HasSubstr("--encoding"));
}

TEST(LabelListTest, ReadsOneHotColumns) {
  EXPECT_EQ(Read("image,dog,cat\na b.jpg,1.0,0.0\nx/c.PNG,0,1\n"), "a b.jpg=1dog x/c.PNG=0cat ");
  EXPECT_INPUT_ERROR(Read("image,dog,cat\na b.jpg,1,1\n"), "look one-hot, but line 2 has a 1 in 2");
}

TEST(LabelListTest, ParquetIsReadAsAnyTableIs) {
  arrow::StringBuilder paths;
  arrow::Int64Builder labels;
  ASSERT_TRUE(paths.AppendValues({"a b.jpg", "x/c.PNG"}).ok() && labels.AppendValues({1, 0}).ok());
  const auto schema = arrow::schema(
      {{"label", arrow::int64()}, {"file", arrow::utf8()}},
      arrow::key_value_metadata({"huggingface"},
                                {R"({"info": {"features": {"label": {"names": ["p", "q"]}}}})"}));
  const auto table = arrow::Table::Make(schema, {*labels.Finish(), *paths.Finish()});
  const auto file = *arrow::io::BufferOutputStream::Create();
  ASSERT_TRUE(
      parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), file, /*chunk_size=*/2,
                                 parquet::default_writer_properties(),
                                 parquet::ArrowWriterProperties::Builder().store_schema()->build())
          .ok());
  EXPECT_EQ(Read((*file->Finish())->ToString()), "a b.jpg=1q x/c.PNG=0p ");
}

TEST(LabelListTest, AListOfClassesIsNoClass) {
  EXPECT_INPUT_ERROR(Read(R"({"path": "a b.jpg", "label": ["p", "q"]})"), "--multi_label");
}

TEST(LabelListTest, NumberedClassesNeitherMergeNorStayEmptyInSilence) {
  EXPECT_INPUT_ERROR(Read("a b.jpg,01\nx/c.PNG,1\n"), "'01' and '1' would be one class");
  EXPECT_EQ(Read("a b.jpg,0\nx/c.PNG,0.0\n"), "a b.jpg=00 x/c.PNG=00 ");
  Read("a b.jpg,1\nx/c.PNG,2\n");
  EXPECT_THAT(said, HasSubstr("no images for 1 of its 3 numbered classes"));
}

TEST(LabelListTest, ClassesThatLookAlikeStayApartWithAWarning) {
  for (const std::string other : {"Café", "café.", "cafe\u0301", "ｃａｆé", "ca\u00a0fé", "tea"}) {
    said.clear();
    Read("a b.jpg,café\nx/c.PNG," + other + "\n");
    EXPECT_EQ(said.find("count as two classes") != said.npos, other != "tea") << other;
  }
}

TEST(LabelListTest, PretrainingLeavesOutLabelsThatCannotBeUsed) {
  for (const char* list :
       {"a b.jpg,p\nx/c.PNG,\n", "a b.jpg,0,1\nx/c.PNG,1,1\n", "a b.jpg,01\nx/c.PNG,1\n"}) {
    EXPECT_EQ(Read(list, {.labels_optional = true}), "a b.jpg= x/c.PNG= ");
    EXPECT_THAT(said, HasSubstr("Its labels are left out"));
  }
  EXPECT_EQ(
      Read("path,split\na b.jpg,train\ngone.jpg,val\nx/c.PNG,extra\n", {.labels_optional = true}),
      "a b.jpg= ");
  EXPECT_THAT(said,
              testing::AllOf(HasSubstr("1 rows are left out"), HasSubstr("left out, 1 in all")));
}

TEST(LabelListTest, APartlyLabelledListKeepsEveryRow) {
  WriteTestFile(TestFolder() / "a.jpg", "");
  WriteTestFile(TestFolder() / "list.csv", "file,label\na.jpg,\nb.jpg,dog\nc.jpg,-1\nd.jpg,cat\n");
  FileStamps stamps;
  std::vector<std::string> warnings;
  const Catalog train =
      ReadLabelList(TestFolder(), "list.csv", {{.partly_labelled = true}, stamps, warnings}).train;
  EXPECT_THAT(train.labels, testing::ElementsAre(-1, 1, -1, 0));
  EXPECT_THAT(train.classes, testing::ElementsAre("cat", "dog"));
}

TEST(LabelListTest, AClassifierTakesMinusOneAsMissingOnlyWhereItIsUnlikelyToBeAClass) {
  const auto read = [](const std::vector<std::string>& labels) {
    std::string text = "file,label\n";
    for (const std::string& label : labels) {
      WriteTestFile(TestFolder() / (label + ".jpg"), "");
      absl::StrAppend(&text, label, ".jpg,", label, "\n");
    }
    WriteTestFile(TestFolder() / "list.csv", text);
    FileStamps stamps;
    std::vector<std::string> warnings;
    return ReadLabelList(TestFolder(), "list.csv", {{.partly_labelled = true}, stamps, warnings})
        .train.labels;
  };
  EXPECT_THAT(read({"-1", "0", "1", "2"}), testing::ElementsAre(-1, 0, 1, 2));
  EXPECT_INPUT_ERROR(read({"-1", "0", "1"}), "Where -1 is a class");
  EXPECT_INPUT_ERROR(read({"-1", "0"}), "Where -1 is a class");
  EXPECT_INPUT_ERROR(read({"-2", "-1", "0", "1", "2"}), "Where -1 is a class");
}

}  // namespace
}  // namespace lockstep
