#include "models/layers/activation.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

TEST(ActivationTest, EachHasItsValueAtMinusOne) {
  const auto at_minus_one = [](Activation activation) {
    return Activate(activation, torch::full({}, -1.0)).item<double>();
  };
  EXPECT_NEAR(at_minus_one(Activation::kGelu), -0.158655, 1e-6);
  EXPECT_NEAR(at_minus_one(Activation::kTanhGelu), -0.158808, 1e-6);
  EXPECT_EQ(at_minus_one(Activation::kRelu), 0);
  EXPECT_NEAR(at_minus_one(Activation::kTanh), -0.761594, 1e-6);
  EXPECT_NEAR(at_minus_one(Activation::kSilu), -0.268941, 1e-6);
}

}  // namespace
}  // namespace lockstep
