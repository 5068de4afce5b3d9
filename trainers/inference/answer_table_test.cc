#include "trainers/inference/answer_table.h"

#include <gtest/gtest.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "distributed/base/file_text.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

// The logits are the logarithms of `odds`.
std::string TableOf(const char* name, const LabelScheme& scheme, std::vector<double> odds) {
  for (double& each : odds) each = std::log(each);
  AnswerWriter writer(TestFolder() / name, "images");
  const auto target = MakeTarget(scheme);
  const std::vector<std::string> paths = {"=a.jpg", "b,c.jpg"};
  AnswerTable table(writer, *target, paths);
  table.Set(1, odds);
  table.SetError(0, "it is empty");
  table.Finish();
  return FileText(TestFolder() / name);
}

TEST(AnswerTableTest, AnUnreadableImageKeepsItsRow) {
  const LabelScheme scheme{TargetKind::kClasses, {"ant", "@bee"}};
  EXPECT_EQ(TableOf("out.csv", scheme, {1, 3}),
            "path,label,probability,p_ant,p_@bee,error\n'=a.jpg,,,,,it is "
            "empty\n\"b,c.jpg\",'@bee,0.75,0.25,0.75,\n");
  EXPECT_EQ(TableOf("out.jsonl", scheme, {1, 3}),
            R"({"path":"=a.jpg","label":null,"probability":null,"error":"it is empty"})"
            "\n"
            R"({"path":"b,c.jpg","label":"@bee","probability":0.75,"p_ant":0.25,"p_@bee":0.75})"
            "\n");
}

TEST(AnswerTableTest, OfManyClassesItGivesTheBestFive) {
  LabelScheme scheme{TargetKind::kClasses};
  while (scheme.classes.size() < 51)
    scheme.classes.push_back(absl::StrCat("c", scheme.classes.size()));
  std::vector<double> odds(46, 1);
  odds.insert(odds.end(), {6, 8, 10, 12, 18});
  EXPECT_EQ(
      TableOf("out.csv", scheme, odds),
      "path,label,probability,label_2,probability_2,label_3,probability_3,label_4,"
      "probability_4,label_5,probability_5,error\n"
      "'=a.jpg,,,,,,,,,,,it is empty\n\"b,c.jpg\",c50,0.18,c49,0.12,c48,0.1,c47,0.08,c46,0.06,\n");
}

TEST(AnswerTableTest, SeveralLabelsAreListedAndANumberStandsAlone) {
  EXPECT_EQ(
      TableOf("out.csv",
              {.kind = TargetKind::kMultiLabel, .classes = {"a", "b"}, .thresholds = {0.2, 0.8}},
              {1.0 / 3, 3}),
      "path,label,probability,predictions,p_a,p_b,error\n'=a.jpg,,,,,,it is empty\n"
      "\"b,c.jpg\",b,0.75,\"[\"\"a\"\"]\",0.25,0.75,\n");
  EXPECT_EQ(TableOf("out.csv", {TargetKind::kRegression}, {std::exp(2.5)}),
            "path,prediction,error\n'=a.jpg,,it is empty\n\"b,c.jpg\",2.5,\n");
}

}  // namespace
}  // namespace lockstep
