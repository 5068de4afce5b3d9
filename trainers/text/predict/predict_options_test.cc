#include "trainers/text/predict/predict_options.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

bool IsSingle(const PredictOptions& options, NliOptions nli = {}) {
  CheckPrediction(options, nli);
  return nli.format.columns.single_text;
}

TEST(PredictOptionsTest, TakesExactlyOneInput) {
  EXPECT_TRUE(IsSingle({.text = "a"}));
  EXPECT_FALSE(IsSingle({.premise = "a", .hypothesis = "b"}));
  EXPECT_INPUT_ERROR(IsSingle({}), "nothing to answer");
  EXPECT_INPUT_ERROR(IsSingle({.predict = "a.csv", .text = "a"}), "more than one");
  EXPECT_INPUT_ERROR(IsSingle({.premise = "a"}), "go together");
  EXPECT_INPUT_ERROR(IsSingle({.text = "a"}, {.eval_data = {{"a", "b"}}}),
                     "neither trains nor scores");
}

TEST(PredictOptionsTest, ZeroShotFillsATemplateForOneText) {
  PredictOptions options{.predict = "a.csv", .zero_shot = {"{}"}};
  EXPECT_TRUE(IsSingle(options));
  EXPECT_EQ(options.Hypothesis("{} x"), "This example is {} x.");
  options.hypothesis_template = "It is {label}.";
  EXPECT_INPUT_ERROR(IsSingle(options), "has no slot");
}

}  // namespace
}  // namespace lockstep
