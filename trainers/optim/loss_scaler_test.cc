#include "trainers/optim/loss_scaler.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

double ScaleOf(const LossScaler& scaler) { return scaler.State().At("scale").AsNumber(); }

TEST(LossScalerTest, HalvesOnOverflowAndDoublesAfterTwoThousandCleanSteps) {
  LossScaler scaler(c10::kCPU);
  const at::Tensor gradient = scaler.Scale(torch::full({1}, 3.0));
  EXPECT_EQ(scaler.Unscale(gradient).item<float>(), 0);
  EXPECT_EQ(gradient.item<float>(), 3);
  EXPECT_EQ(scaler.Unscale({gradient, torch::full({1}, INFINITY)}).item<float>(), 1);
  for (int step = 0; step < 1999; ++step) scaler.Unscale(gradient);
  EXPECT_EQ(ScaleOf(scaler), 32768);

  LossScaler resumed(c10::kCPU);
  resumed.Load(scaler.State());
  resumed.Unscale(gradient);
  EXPECT_EQ(ScaleOf(resumed), 65536);
}

}  // namespace
}  // namespace lockstep
