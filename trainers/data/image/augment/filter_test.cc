#include "trainers/data/image/augment/filter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "testing/support/instruction_sets.h"
#include "trainers/data/image/bitmap/image.h"

namespace lockstep {
namespace {

TEST(FilterTest, QuantizedWeightsSumToOne) {
  const std::vector<double> weights(301, 0.7);
  std::vector<int16_t> quantized(weights.size());
  QuantizeWeights(weights, quantized);
  EXPECT_EQ(std::accumulate(quantized.begin(), quantized.end(), 0), kUnitWeight);
  EXPECT_THAT(quantized, testing::Each(testing::AnyOf(54, 55)));
}

TEST(FilterTest, RoundsAndClipsTheWeightedSum) {
  constexpr int kSize = 301;
  std::vector<uint8_t> in(3 * kSize + kSlackBytes);
  for (size_t i = 0; i < in.size(); ++i) in[i] = i * i * 37 % 256;
  const std::vector<int16_t> weights = {-kUnitWeight / 8, kUnitWeight * 5 / 4, -kUnitWeight / 8};
  OnEachInstructionSet([&] {
    std::vector<uint8_t> out(kSize + kSlackBytes);
    FilterBytes(in.data(), kSize, weights, kSize, out.data());
    for (int i = 0; i < kSize; ++i) {
      const double sum = 1.25 * in[i + kSize] - 0.125 * (in[i] + in[i + 2 * kSize]);
      ASSERT_NEAR(out[i], std::clamp(sum, 0.0, 255.0), 0.5) << i;
    }
  });
}

}  // namespace
}  // namespace lockstep
