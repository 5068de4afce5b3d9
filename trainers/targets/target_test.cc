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

  target->FitThresholds(records);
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

TEST(ClassesTest, TheTemperatureUndoesOverconfidence) {
  torch::manual_seed(0);
  const auto target = MakeTarget({TargetKind::kClasses, {"a", "b", "c"}});
  const at::Tensor logits = torch::randn({20'000, 3}, at::kDouble);
  const at::Tensor labels = logits.softmax(1).multinomial(1).squeeze(1);
  const auto error = [&] {
    return MetricOf(target->Score(target->Records(target->scale().Apply(3 * logits), labels)),
                    "calibration_error");
  };
  EXPECT_GT(error(), 0.15);
  target->FitTemperature(3 * logits, labels);
  EXPECT_NEAR(target->scale().deviation, 1.0 / 3, 0.02);
  EXPECT_LT(error(), 0.02);
}

TEST(ClassesTest, WithBalanceAModelThatKnowsNothingFindsAllClassesEquallyLikely) {
  const auto target = MakeTarget({TargetKind::kClasses, {"a", "b"}});
  std::vector<ParsedLabel> labels(50, {0});
  labels[0] = {1};
  target->Fit(50, [&](int64_t row) { return labels[row]; });
  target->BalanceClasses(c10::kCPU);
  for (const double smoothing : {0.0, 0.1}) {
    const at::Tensor outputs = at::zeros({1, 2}, at::kDouble).requires_grad_();
    const at::Tensor loss =
        target->Losses(outputs.expand({50, 2}), target->Stack(labels), smoothing).mean();
    loss.backward();
    EXPECT_LT(outputs.grad().abs().max().item<double>(), 1e-12);
    EXPECT_NEAR(loss.item<double>(), target->RangeOfLoss(smoothing).value_or(LossRange()).guessing,
                1e-12);
  }
}

// SciPy's binomtest gives this Wilson interval for 90 of 100.
TEST(ClassesTest, TheVerdictShowsWhatAHighAccuracyHides) {
  const auto target = MakeTarget({TargetKind::kClasses, {"other", "fraud"}});
  const at::Tensor labels = at::arange(100).lt(10).to(at::kLong);
  const Scores scores = target->Score(target->Records(Rows({3, 0}, 2).expand({100, 2}), labels));
  ASSERT_EQ(scores.verdict.size(), 3);
  EXPECT_EQ(scores.verdict[0],
            "accuracy is 90.0% (95% interval: 82.6 to 94.5), and always answering 'other' gives "
            "90.0%, so the model is not shown to be better by this measure");
  EXPECT_TRUE(scores.verdict[1].starts_with("balanced accuracy is 50.0%"));
  EXPECT_EQ(scores.verdict[2], "the model never predicts 1 of the classes: 'fraud'");
  EXPECT_EQ(scores.Merit("balanced_accuracy"), 0.5);
  EXPECT_EQ(scores.Merit("loss"), -MetricOf(scores, "loss"));
}

TEST(ClassesTest, TheVerdictGivesAThresholdForSureAnswers) {
  const auto target = MakeTarget({TargetKind::kClasses, {"a", "b"}});
  // The rows are ever less sure of 'a', and those from the 58th on are of 'b'.
  const at::Tensor probabilities = at::linspace(0.995, 0.5, 100, at::kDouble);
  const at::Tensor outputs = at::stack({probabilities, 1 - probabilities}, 1).log();
  const Scores scores =
      target->Score(target->Records(outputs, at::arange(100).ge(57).to(at::kLong)));
  EXPECT_EQ(scores.verdict.back(),
            "the 60% of answers with a probability of at least 0.700 are 95% right");
}

}  // namespace
}  // namespace lockstep
