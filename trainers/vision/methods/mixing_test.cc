#include "trainers/vision/methods/mixing.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

// Each of three images is of one value: 0, 100 and 200.
at::Tensor Images() {
  return torch::tensor({0, 100, 200}, at::kByte).view({3, 1, 1, 1}).expand({3, 8, 8, 3});
}

TEST(MixingTest, ALabelsShareIsItsShareOfThePixels) {
  int cut = 0;
  for (int step = 0; step < 200; ++step) {
    const Mixing mixing({0.8, 1}, {8, 8}, KeyedRandom(RandomUse::kMixing, {0, step}), at::kDouble);
    const at::Tensor mixed = mixing.Mix(Images());
    const auto share = mixing.share.item<double>();
    EXPECT_TRUE(mixed.mean({1, 2, 3}).allclose(
        torch::tensor({100 * (1 - share), 100 * share, 200.0}, at::kDouble)));
    cut += mixed[0].remainder(100).eq(0).all().item<bool>() ? 1 : 0;
  }
  EXPECT_NEAR(cut, 100, 25);
}

}  // namespace
}  // namespace lockstep
