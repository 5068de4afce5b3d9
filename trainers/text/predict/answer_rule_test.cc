#include "trainers/text/predict/answer_rule.h"

#include <gtest/gtest.h>

#include <cmath>

#include "models/io/json.h"

namespace lockstep {
namespace {

// Returns the cells, and then the window. The logits are the logarithms of `odds`.
std::string AnswerOf(const TextHead& head, const PredictOptions& options,
                     std::vector<double> odds) {
  for (double& each : odds) each = std::log(each);
  const AnswerRule rule(head, options);
  const AnswerRule::Decision answer = rule.Apply(odds);
  EXPECT_EQ(answer.cells.size(), rule.Columns().size());
  return ToJson(answer.cells) + std::to_string(answer.window);
}

const TextHead kNli = TextHead::Nli(false);

TEST(AnswerRuleTest, TheLeastNeutralWindowDecides) {
  EXPECT_EQ(AnswerOf(kNli, {}, {1, 98, 1, 1, 2, 7, 1, 8, 1}),
            R"(["contradiction",0.7,0.1,0.2,0.7]1)");
}

TEST(AnswerRuleTest, TwoWordsMergeAThreeWayModelsOtherClasses) {
  EXPECT_EQ(AnswerOf(TextHead::Nli(false, ParseLabelMap("yes:e,no:not_entailment")), {}, {4, 3, 3}),
            R"(["no",0.6,0.4,0.6]0)");
}

TEST(AnswerRuleTest, CandidatesCompeteOrStandAloneEachInItsBestWindow) {
  const std::vector<double> odds = {1, 9, 4, 1, 9, 1, /* The second window: */ 0.5, 9, 9, 3, 9, 1};
  EXPECT_EQ(AnswerOf(kNli, {.zero_shot = {"a", "b"}}, odds), R"(["b",0.75,0.25,0.75]1)");
  EXPECT_EQ(AnswerOf(kNli, {.zero_shot = {"a", "b"}, .multi_label = true}, odds),
            R"(["b",0.75,["b"],0.2,0.75]1)");
  EXPECT_EQ(AnswerOf(kNli, {.zero_shot = {"a"}}, {1, 9, 4}), R"(["a",0.2,[],0.2]0)");
}

TEST(AnswerRuleTest, TheProblemTypeDecidesOnASigmoid) {
  EXPECT_EQ(AnswerOf({SchemeOfOutputs("regression", 1)}, {}, {std::exp(3.5)}), "[3.5]0");
  EXPECT_EQ(AnswerOf({SchemeOfOutputs("", 1)}, {}, {3}), "[0.75]0");
  EXPECT_EQ(AnswerOf({{TargetKind::kMultiLabel, {"a", "b"}}}, {}, {3, 4}),
            R"(["b",0.8,["a","b"],0.75,0.8]0)");
}

}  // namespace
}  // namespace lockstep
