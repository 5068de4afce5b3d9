#include "trainers/recipes/tuning.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/io/json.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

TuningFacts Facts(std::vector<int64_t> rows) {
  return {.follows_script = false,
          .scheme = {TargetKind::kClasses, {"fraud", "other", "unused"}},
          .class_rows = std::move(rows)};
}

TEST(TuningTest, ARareClassIsBalancedAndCountsInTheChoiceOfTheBest) {
  const Tuning tuning = ChooseTuning({}, Facts({15, 730, 0}));
  EXPECT_TRUE(tuning.balances_classes);
  EXPECT_EQ(tuning.selection.best_by, "balanced_accuracy");
  EXPECT_THAT(tuning.reasons,
              testing::Contains(testing::HasSubstr("'fraud' has 15 training rows")));
  EXPECT_FALSE(ChooseTuning({}, Facts({100, 730, 0})).balances_classes);

  TuningFacts tags = Facts({15, 730, 0});
  tags.scheme.kind = TargetKind::kMultiLabel;
  EXPECT_EQ(ChooseTuning({}, tags).selection.best_by, "map");
}

TEST(TuningTest, AGivenFlagWinsAndAScriptKeepsItsRecipe) {
  EXPECT_FALSE(ChooseTuning({.balance_classes = false}, Facts({15, 730, 0})).balances_classes);
  EXPECT_EQ(ChooseTuning({.best_by = "loss"}, Facts({15, 730, 0})).selection.best_by, "loss");
  TuningFacts script = Facts({15, 730, 0});
  script.follows_script = true;
  EXPECT_EQ(ToJson(ChooseTuning({}, script).Flags()), ToJson(Tuning().Flags()));
}

TEST(TuningTest, AResumedRunKeepsWhatItHadAndGainsNothingNew) {
  TuningChoices choices{.calibrate = true};
  choices.TakeFrom(RequireJson(R"({"label_smoothing": 0.2, "calibrate": false})"));
  const Tuning tuning = ChooseTuning(choices, Facts({15, 730, 0}));
  EXPECT_EQ(tuning.label_smoothing, 0.2);
  EXPECT_TRUE(tuning.calibrates);
  EXPECT_FALSE(tuning.balances_classes);
}

TEST(TuningTest, RefusesWhatDoesNotSuitTheLabels) {
  const TuningFacts numbers{.scheme = {TargetKind::kRegression}};
  EXPECT_INPUT_ERROR(ChooseTuning({.best_by = "top1"}, numbers), "pearson, spearman, mse, mae");
  EXPECT_INPUT_ERROR(ChooseTuning({.balance_classes = true}, numbers), "--balance_classes needs");
}

}  // namespace

}  // namespace lockstep
