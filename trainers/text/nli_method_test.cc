#include "trainers/text/nli_method.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/text/families/families.h"
#include "trainers/text/nli_demo.h"
#include "trainers/text/text_head.h"

namespace lockstep {
namespace {

const TextConfig kConfig = ReadTextConfig(DemoModel().config);

// The classifier gives entailment, neutral and contradiction 1/2, 1/4 and 1/4, whatever the text.
Loss LossOf(const std::vector<Label>& gold) {
  const auto target = TextHead::Nli(false).MakeTarget();
  NliMethod method(kConfig, target, {});
  method.model().Initialize();
  method.model().named_parameters()["classifier.weight"].detach().zero_();
  method.model().named_parameters()["classifier.bias"].detach()[0] = std::log(2);
  const std::vector<Token> tokens = {{2, 0}, {3, 0}};
  std::vector<ParsedLabel> labels;
  for (const Label label : gold) labels.push_back({static_cast<double>(label)});
  labels.emplace_back();
  const int64_t count = std::ssize(gold);
  const PackedBatch with_a_filler = PackedBatch::Filled(
      Sequences(count, tokens), {count + 1, 2, 2 * count + 1}, kConfig, c10::kCPU);
  return method.Forward({4, {}, target->Stack(labels), with_a_filler}, {});
}

TEST(NliMethodTest, TheLossIsThisRanksPartAndATwoWayLabelTakesTwoClasses) {
  const Loss loss = LossOf({Label::kEntailment, Label::kNeutral, Label::kNotEntailment});
  EXPECT_NEAR(loss.value.item<double>(), std::log(2 * 4 * 2) / 4, 1e-6);
  EXPECT_EQ(loss.statistics.item<double>(), 25);
}

TEST(NliMethodTest, WithNoExamplesTheLossIsZeroAndStillHasAGradient) {
  const Loss loss = LossOf({});
  EXPECT_EQ(loss.value.item<double>(), 0);
  EXPECT_TRUE(loss.value.requires_grad());
}

TEST(NliMethodTest, EveryNormIsSparedFromDecayExceptAsInTheScripts) {
  TextConfig config = kConfig;
  config.feed_forward.norm = "output_layer_norm";
  const auto decayed_norms = [&](const TextHead& head) {
    return std::ranges::count_if(
        NliMethod(config, head.MakeTarget(), {}).GroupsOfDecay()[0],
        [](const std::string& name) { return name.ends_with("norm.weight"); });
  };
  EXPECT_EQ(decayed_norms(TextHead::Nli(false)), 0);
  config.scripts_decay_norms = true;
  EXPECT_EQ(decayed_norms(TextHead::Nli(false)), 2);
  EXPECT_EQ(decayed_norms({{TargetKind::kRegression}}), 0);
}

}  // namespace

}  // namespace lockstep
