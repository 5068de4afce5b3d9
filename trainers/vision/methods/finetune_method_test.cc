#include "trainers/vision/methods/finetune_method.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/vision/image_size.h"
#include "models/vision/vit.h"
#include "testing/support/method_run.h"

namespace lockstep {
namespace {

const auto kThreeClasses = MakeTarget({TargetKind::kClasses, {"a", "b", "c"}});

MethodSpec Spec(const FinetuneOptions& options) {
  return {.views = ProbeViews(), .make = std::bind_front(MakeFinetuneMethod, options)};
}

TEST(FinetuneMethodTest, LowerLayersLearnMoreSlowlyAndOnlyMatricesDecay) {
  MethodContext context = TinyContext();
  context.architecture = VitFamily().describe(
      VitConfig{.hidden_size = 8, .depth = 2, .intermediate_size = 8, .patch_size = 4, .grid = 2}
          .Settings());
  context.weight_decay = 0.05;
  MethodRun run(Spec({.target = kThreeClasses, .adamw = true, .layer_decay = 0.5}), context);
  // Adam's first step moves a value by the learning rate.
  const at::Tensor head = run.Copy("head.bias"), top = run.Copy("blocks.1.mlp.fc2.bias"),
                   token = run.Copy("cls_token");
  run.Update(0);
  EXPECT_NEAR((run.Copy("head.bias") - head).abs().max().item<double>(), 0.1, 1e-5);
  EXPECT_NEAR((run.Copy("blocks.1.mlp.fc2.bias") - top).abs().max().item<double>(), 0.05, 1e-5);
  EXPECT_NEAR((run.Copy("cls_token") - token).abs().max().item<double>(), 0.0125, 1e-5);
}

TEST(FinetuneMethodTest, TheRateWarmsUpAndThenFollowsACosine) {
  const MethodRun run(Spec({.target = kThreeClasses, .warmup_share = 0.5}));
  for (int64_t step = 0; const double lr : {0.05, 0.1, 0.1, 0.05})
    EXPECT_NEAR(run.method->Schedule(step++).lr, lr, 1e-12);
}

TEST(FinetuneMethodTest, MixingGivesTheLossOfSoftTargets) {
  MethodContext context = TinyContext();
  context.architecture.input.image_size = Size::Square(8);
  MethodRun run(Spec({.target = kThreeClasses, .label_smoothing = 0.1, .mixing = {.mixup = 4}}),
                context);
  const auto mixing = std::any_cast<Mixing>(run.method->Indices(0, 4));
  const at::Tensor own = at::one_hot(run.inputs.labels, 3);
  const at::Tensor targets =
      0.9 * (mixing.share * own +
             (1 - mixing.share) * own.index_select(0, torch::tensor({1, 0, 3, 2}))) +
      0.1 / 3;
  const at::Tensor expected =
      -(targets * run.method->backbone().forward(mixing.Mix(run.inputs.views[0])).log_softmax(1))
           .sum() /
      4;
  EXPECT_NEAR(run.Update(0).value.item<double>(), expected.item<double>(), 1e-6);
}

}  // namespace
}  // namespace lockstep
