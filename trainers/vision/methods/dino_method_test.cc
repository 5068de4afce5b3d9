#include "trainers/vision/methods/dino_method.h"

#include <gtest/gtest.h>

#include "testing/support/method_run.h"

namespace lockstep {
namespace {

MethodSpec Spec() {
  return DinoSpec({.architecture = TinyArchitecture(),
                   .head = {16, 8, 4},
                   .crops = {.local_crops = 1},
                   .momentum_teacher = 0.5,
                   .min_lr = 0.001});
}

TEST(DinoMethodTest, TheLastLayerWaitsForAnEpochAndTheTeacherFollows) {
  MethodRun run(Spec());
  run.inputs.views[2] = run.inputs.views[2].slice(1, 0, 4).slice(2, 0, 4).contiguous();
  const at::Tensor last = run.Copy("student.head.last_layer.weight_v"),
                   before = run.Copy("teacher.backbone.conv1.weight");
  run.Update(0);
  EXPECT_TRUE(run.Copy("teacher.backbone.conv1.weight")
                  .allclose((before + run.Copy("student.backbone.conv1.weight")) / 2));
  run.Update(1);
  EXPECT_TRUE(last.equal(run.Copy("student.head.last_layer.weight_v")));
  run.Update(2);
  EXPECT_FALSE(last.equal(run.Copy("student.head.last_layer.weight_v")));
}

TEST(DinoMethodTest, TheWarmUpIncludesBothEnds) {
  MethodContext context = TinyContext();
  context.schedule.warmup_epochs = 1;
  context.global_batch_size = 512;
  const MethodRun run(Spec(), context);
  for (int64_t step = 0; const double lr : {0.0, 0.2, 0.2, 0.1005})
    EXPECT_NEAR(run.method->Schedule(step++).lr, lr, 1e-12);
}

}  // namespace
}  // namespace lockstep
