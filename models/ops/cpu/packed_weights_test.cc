#include "models/ops/cpu/packed_weights.h"

#include <ATen/autocast_mode.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/ops/cpu/parallel.h"
#include "models/ops/linear.h"

namespace lockstep {
namespace {

// On a processor with no bfloat16 instructions, this holds autocast's own product to the bound.
TEST(PackedWeightsTest, LinearOnlyRoundsItsOperandsAndItsResult) {
  const auto rounded = [](const at::Tensor& x) { return x.to(at::kBFloat16).to(at::kFloat); };
  const std::vector<at::Tensor> weights = {at::randn({70, 37}), at::randn({70, 37})};
  const std::vector<at::Tensor> biases = {rounded(at::randn({70})), {}};
  const std::vector<int64_t> counts = {1, 24, 25, 192, 449};
  PackedWeights packed;
  const auto check = [&](int64_t i) {
    const at::NoGradGuard no_grad;
    const at::Tensor x = at::randn({counts[i / 2], 37});
    const at::Tensor expected = at::linear(rounded(x), rounded(weights[i % 2]), biases[i % 2]);
    const PackedWeights::Use use(packed);
    at::autocast::set_autocast_enabled(at::kCPU, true);
    const at::Tensor actual = Linear(x, weights[i % 2], biases[i % 2]);
    at::autocast::set_autocast_enabled(at::kCPU, false);
    EXPECT_EQ(actual.scalar_type(), at::kBFloat16);
    EXPECT_TRUE(actual.to(at::kFloat).allclose(expected, 0x1p-8, 1e-4)) << i;
  };
  ParallelFor(2 * std::ssize(counts), check);
  for (int64_t i = 0; i < 2 * std::ssize(counts); ++i) check(i);
}

}  // namespace
}  // namespace lockstep
