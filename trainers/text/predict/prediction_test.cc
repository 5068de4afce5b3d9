#include "trainers/text/predict/prediction.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "distributed/base/file_text.h"
#include "models/text/families/families.h"
#include "models/text/text_classifier.h"
#include "models/weights/state_dict.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/text/nli_demo.h"

namespace lockstep {
namespace {

// Saves a model whose answer is always 3 to 1 for its first class, and answers `rows` with it.
std::string Answers(const std::string& rows, const std::vector<std::string>& classes,
                    PredictOptions options = {}, int64_t max_length = 40) {
  const ModelFolder folder = DemoModel();
  TextClassifier model(ReadTextConfig(folder.config), 2);
  model.Initialize();
  model.named_parameters()["classifier.weight"].detach().zero_();
  model.named_parameters()["classifier.bias"].detach()[0] = std::log(3);
  folder.Save(TestFolder() / "model", StateDict(model), classes);
  options.predict = TestFolder() / "rows";
  options.out = TestFolder() / "out.csv";
  WriteTestFile(options.predict, rows);
  Predict({.model = TestFolder() / "model", .max_length = max_length, .max_length_was_given = true},
          options, {}, c10::kCPU);
  return FileText(options.out);
}

TEST(PredictionTest, EveryKeyOfAnyRowGetsAColumnAndABlankRowStays) {
  EXPECT_EQ(Answers(R"({"premise": "a", "hypothesis": "b", "label": [1]}
                       {"id": 123456789012345678901, "premise": " ", "hypothesis": null})",
                    {"yes", "no"}),
            "premise,hypothesis,label,id,prediction,probability,p_yes,p_no,truncated\n"
            "a,b,[1],,yes,0.75,0.75,0.25,false\n"
            " ,,,123456789012345678901,,,,,\n");
}

TEST(PredictionTest, ARowWithNothingKeepsItsPlaceUnlessItEndsTheTable) {
  EXPECT_THAT(Answers("premise,hypothesis\n,\n\na,b\n,\n", {"yes", "no"}),
              testing::EndsWith("truncated\n,,,,,,\na,b,yes,0.75,0.75,0.25,false\n"));
  EXPECT_THAT(Answers(R"({"premise": "a", "hypothesis": "b"} {"id": 2})", {"yes", "no"}),
              testing::EndsWith("false\n,,2,,,,,\n"));
}

TEST(PredictionTest, ZeroShotNeedsEntailmentAndWindowsReadAllOfAText) {
  const PredictOptions options{.zero_shot = {"dog"}, .hypothesis_template = "{}", .windows = true};
  EXPECT_THAT(Answers("text\na dog is running\n", {"entailment", "not_entailment"}, options, 6),
              testing::EndsWith(",0.75,false,1,2,a dog\n"));
  EXPECT_INPUT_ERROR(Answers("text\na\n", {"yes", "no"}, options), "has [yes, no]");
}

}  // namespace
}  // namespace lockstep
