#include "trainers/engine/precision.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

TEST(PrecisionTest, AutocastEndsWithItsScopeAndForgetsTheWeights) {
  const at::Tensor weight = torch::ones({1, 1}).requires_grad_();
  for (const double value : {1, 2}) {
    weight.detach().fill_(value);
    const Autocast autocast(c10::kCPU, Precision::kBFloat16);
    EXPECT_EQ(weight.mm(weight).scalar_type(), at::kBFloat16);
    EXPECT_EQ(weight.mm(weight).item<double>(), value * value);
  }
  const Autocast none(c10::kCPU, Precision::kFloat32);
  EXPECT_EQ(weight.mm(weight).scalar_type(), at::kFloat);
}

TEST(PrecisionTest, AutotuningIsOnUnlessRunsMustRepeat) {
  const at::Context& context = at::globalContext();
  ConfigureLibTorch({.tf32 = true});
  EXPECT_TRUE(context.benchmarkCuDNN() && context.allowTF32CuBLAS());
  ConfigureLibTorch({.tf32 = false, .deterministic = true});
  EXPECT_FALSE(context.benchmarkCuDNN() || context.allowTF32CuBLAS());
  EXPECT_TRUE(context.deterministicAlgorithms());
}

}  // namespace
}  // namespace lockstep
