#include "models/layers/heads.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/linear.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

TEST(HeadsTest, AnMlpIsNumberedLikeASequential) {
  MlpHead plain({.widths = {4, 4, 2}});
  const auto p = plain.named_parameters();
  EXPECT_THAT(p.keys(), ElementsAre("0.weight", "0.bias", "2.weight", "2.bias"));
  const at::Tensor x = torch::randn({3, 4});
  const at::Tensor hidden = Affine(x, p["0.weight"], p["0.bias"]).relu();
  EXPECT_TRUE(Equal(plain.forward(x), Affine(hidden, p["2.weight"], p["2.bias"])));

  const MlpHead normed(
      {.widths = {4, 8, 2}, .hidden_bias = false, .output_bias = false, .norm = NormOptions()});
  EXPECT_THAT(normed.named_parameters().keys(),
              ElementsAre("0.weight", "1.weight", "1.bias", "3.weight"));
}

TEST(HeadsTest, EachInitialisationHasItsSpread) {
  torch::manual_seed(0);
  const auto spread = [](LinearInit init) {
    return LinearHead(400, 200, init).named_parameters()["weight"].std().item<double>();
  };
  EXPECT_NEAR(spread(LinearInit::kPyTorch), 0.05 / std::sqrt(3), 3e-4);
  EXPECT_NEAR(spread(LinearInit::kSmallNormal), 0.01, 1e-4);
  EXPECT_NEAR(spread(LinearInit::kKaimingFanOut), 0.1, 1e-3);
  EXPECT_NEAR(spread(LinearInit::kTruncatedFanIn), 0.05 * 0.8796, 5e-4);
}

}  // namespace
}  // namespace lockstep
