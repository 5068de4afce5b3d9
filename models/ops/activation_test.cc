#include "models/ops/activation.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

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
  EXPECT_NEAR(at_minus_one(Activation::kHardSwish), -0.333333, 1e-6);
}

TEST(ActivationTest, TheCpusKernelsEqualAtensOverSeveralChunks) {
  for (const Activation activation :
       {Activation::kGelu, Activation::kRelu, Activation::kSilu, Activation::kHardSwish}) {
    const auto results = [&](at::ScalarType type) {
      torch::manual_seed(0);
      const at::Tensor x = RandomLeaf({7, 10001}, type), y = Activate(activation, 2 * x);
      y.backward(RandomLeaf(x.sizes(), type));
      return std::array{y, x.grad()};
    };
    const auto expected = results(at::kDouble);
    for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
      const auto actual = results(type);
      for (const int i : {0, 1})
        EXPECT_TRUE(RoundsTo(actual[i], expected[i], 5e-7)) << static_cast<int>(activation);
    }
  }
}

}  // namespace
}  // namespace lockstep
