#include "trainers/targets/target.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "absl/strings/str_cat.h"
#include "models/io/json.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

at::Tensor Rows(const std::vector<double>& values, int64_t columns) {
  return at::tensor(values).view({-1, columns});
}

double MetricOf(const Scores& scores, const char* name) {
  return Value(scores.metrics).At(name).AsNumber();
}

// scikit-learn 1.9.1 gave the expected scores. The first class has a tie, and no row has the third.
TEST(MultiLabelTest, ScoresAreThoseOfScikitLearn) {
  const auto target = MakeTarget({TargetKind::kMultiLabel, {"a", "b", "c"}});
  const at::Tensor probabilities =
      Rows({.9, .2, .6, .7, .8, .1, .7, .4, .2, .1, .3, .3, .4, .6, .1}, 3);
  const Scores scores = target->Score(
      target->Records(probabilities.logit(), target->Stack({{0}, {0, 1}, {1}, {}, {0}})));
  EXPECT_NEAR(MetricOf(scores, "micro_f1"), 54.545455, 1e-5);
  EXPECT_NEAR(MetricOf(scores, "macro_f1"), 38.888889, 1e-5);
  EXPECT_NEAR(MetricOf(scores, "map"), 54.629630, 1e-5);
}

TEST(MultiLabelTest, CalibrationFindsAThresholdThatSeparatesAndAnswersUseIt) {
  const auto target = MakeTarget({TargetKind::kMultiLabel, {"a", "b"}});
  const at::Tensor logits = Rows({.3, .1, .1, .4, .05, .02}, 2).logit();
  const at::Tensor records = target->Records(logits, target->Stack({{0}, {1}, {}}));
  EXPECT_EQ(target->Score(records).value, 0);

  target->Calibrate(records);
  EXPECT_NEAR(target->scheme().thresholds[0], 0.2, 1e-12);
  EXPECT_EQ(target->Score(records).value, 1);
  EXPECT_EQ(ToJson(target->Decide({logits.const_data_ptr<double>(), 2}).cells),
            R"(["a",0.3,["a"]])");
}

TEST(RegressionTest, TheLossIsOnStandardisedLabelsAndTheHeadGivesTheirUnits) {
  const auto target = MakeTarget({TargetKind::kRegression});
  target->Fit(2, [](int64_t row) { return ParsedLabel{300'000.0 + 200'000.0 * row}; });
  EXPECT_EQ(target->Losses(Rows({1, 0}, 1), target->Stack({{500'000}, {500'000}}), 0)
                .sum()
                .item<double>(),
            1);
  EXPECT_EQ(target->scale().Apply(Rows({-1}, 1)).item<double>(), 300'000);
  EXPECT_INPUT_ERROR(target->Fit(2, [](int64_t) { return ParsedLabel{7}; }),
                     "every training label is 7");
}

TEST(TargetTest, AnotherProgramsModelIsReadByItsProblemType) {
  EXPECT_EQ(SchemeOfOutputs("", 3).kind, TargetKind::kClasses);
  EXPECT_EQ(SchemeOfOutputs("multi_label_classification", 1).kind, TargetKind::kMultiLabel);
  EXPECT_TRUE(SchemeOfOutputs("", 1).has_sigmoid);
  EXPECT_FALSE(SchemeOfOutputs("regression", 1).has_sigmoid);
  EXPECT_INPUT_ERROR(SchemeOfOutputs("regression", 2), "only one is supported");
}

TEST(TargetTest, SeveralLabelsAmongManyClassesKeepTheirScoresInShortRecords) {
  constexpr int64_t kClasses = 3 * kMostClassesKept;
  LabelScheme scheme{TargetKind::kMultiLabel};
  while (std::ssize(scheme.classes) < kClasses)
    scheme.classes.push_back(absl::StrCat("c", scheme.classes.size()));
  const auto target = MakeTarget(scheme);
  const at::Tensor outputs = at::full({2, kClasses}, -5, at::kDouble);
  outputs[0][700] = 5;
  outputs[1][3] = 5;
  outputs[1][600] = -9;  // It is the row's class, and its least likely one.
  const at::Tensor records = target->Records(outputs, target->Stack({{700}, {600}}));
  EXPECT_EQ(records.size(1), 3 * kMostClassesKept);
  const Scores scores = target->Score(records);
  EXPECT_DOUBLE_EQ(scores.value, 0.5);
  EXPECT_EQ(scores.mistakes.at(0).label + " " + scores.mistakes[0].predicted, "c600 c3");
  // Class 700 has an average precision of 1, and class 600 is never among the likeliest.
  EXPECT_DOUBLE_EQ(Value(scores.results).At("map").AsNumber(), 100.0 / kClasses);
}

}  // namespace
}  // namespace lockstep
