#include "trainers/inference/answer_table.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "distributed/base/file_text.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

std::string Written(const char* name, const std::vector<std::string>& classes,
                    const at::Tensor& probabilities) {
  AnswerTable table(TestFolder() / name, classes);
  table.Set(1, probabilities);
  table.SetError(0, "it is empty");
  table.Write({"=a.jpg", "b,c.jpg"});
  return FileText(TestFolder() / name);
}

TEST(AnswerTableTest, AnUnreadableImageKeepsItsRow) {
  const at::Tensor probabilities = torch::tensor({0.25, 0.75});
  EXPECT_EQ(Written("out.csv", {"ant", "@bee"}, probabilities),
            "path,label,probability,p_ant,p_@bee,error\n'=a.jpg,,,,,it is "
            "empty\n\"b,c.jpg\",'@bee,0.75,0.25,0.75,\n");
  EXPECT_EQ(Written("out.jsonl", {"ant", "@bee"}, probabilities),
            R"({"path":"=a.jpg","label":null,"probability":null,"error":"it is empty"})"
            "\n"
            R"({"path":"b,c.jpg","label":"@bee","probability":0.75,"p_ant":0.25,"p_@bee":0.75})"
            "\n");
  EXPECT_INPUT_ERROR(Written("out.xlsx", {"ant"}, probabilities), ".csv or .jsonl");
}

TEST(AnswerTableTest, OfManyClassesItGivesTheBestFive) {
  std::vector<std::string> classes;
  while (classes.size() < 51) classes.push_back("c" + std::to_string(classes.size()));
  EXPECT_EQ(Written("out.csv", classes, torch::arange(51)),
            "path,label,probability,label_2,probability_2,label_3,probability_3,label_4,"
            "probability_4,label_5,probability_5,error\n"
            "'=a.jpg,,,,,,,,,,,it is empty\n\"b,c.jpg\",c50,50,c49,49,c48,48,c47,47,c46,46,\n");
}

}  // namespace
}  // namespace lockstep
