#include "trainers/inference/answer_writer.h"

#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/data/tables/columns.h"

namespace lockstep {
namespace {

std::string Written(const char* name) {
  AnswerWriter writer(TestFolder() / name, "rows.csv");
  writer.Start({"text", "prediction"}, {"prediction", "truncated"});
  writer.Write(writer.Line({"text", "prediction"}, {"=1+1\u009b", -2}, {"@a", false}));
  writer.Write(writer.Line({"text"}, {"a,\"b\""}, {Value(), Value()}));
  writer.Flush();
  writer.Finish();
  return FileText(TestFolder() / name);
}

TEST(AnswerWriterTest, KeepsTheUsersColumnsAndRunsNoFormula) {
  EXPECT_EQ(
      Written("a.csv"),
      "text,prediction,prediction_2,truncated\n'=1+1\u009b,-2,'@a,false\n\"a,\"\"b\"\"\",,,\n");
  EXPECT_EQ(Written("a.jsonl"),
            R"({"text":"=1+1\u009b","prediction":-2,"prediction_2":"@a","truncated":false})"
            "\n"
            R"({"text":"a,\"b\"","prediction_2":null,"truncated":null})"
            "\n");
}

TEST(AnswerWriterTest, ReplacesOnlyEarlierAnswers) {
  EXPECT_EQ(Written("again.csv"), Written("again.csv"));
  EXPECT_INPUT_ERROR(AnswerWriter(TestFolder() / "again.csv", TestFolder() / "./again.csv"),
                     "would replace the input");
  WriteTestFile(TestFolder() / "train.csv", "text,label\n");
  EXPECT_INPUT_ERROR(Written("train.csv"), "--overwrite");
  WriteTestFile(TestFolder() / "train.jsonl", R"({"text":"a prediction was truncated"})");
  EXPECT_INPUT_ERROR(Written("train.jsonl"), "--overwrite");
  EXPECT_INPUT_ERROR(Written("a.xlsx"), ".csv or .jsonl");
}

TEST(AnswerWriterTest, ARepeatedNameTakesNoOtherColumnsName) {
  EXPECT_EQ(Unique({"a", "a", "a_2", "a"}), (Names{"a", "a_3", "a_2", "a_4"}));
}

}  // namespace
}  // namespace lockstep
