#include "models/ops/cpu/packed/packed_weights.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/cpu/parallel.h"
#include "models/ops/linear.h"
#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// On a processor with no bfloat16 instructions, this holds autocast's own product to the bound.
TEST(PackedWeightsTest, ThreadsThatShareThemGetTheProduct) {
  const std::vector<at::Tensor> weights = {RandomLeaf({70, 37}, at::kFloat),
                                           RandomLeaf({70, 37}, at::kFloat)};
  const std::vector<at::Tensor> biases = {RandomLeaf({70}, at::kFloat), {}};
  const std::vector<int64_t> counts = {1, 24, 25, 192, 449, 1600};
  PackedWeights packed;
  const auto check = [&](int64_t i) {
    const at::NoGradGuard no_grad;
    const at::Tensor x = RandomLeaf({counts[i / 2], 37}, at::kFloat);
    const at::Tensor expected = at::linear(x, weights[i % 2], biases[i % 2]).to(at::kDouble);
    const PackedWeights::Use use(packed);
    EXPECT_TRUE(Close(Linear(x, weights[i % 2], biases[i % 2]), expected.to(at::kFloat), 2e-6))
        << i;

    const AutocastTo autocast(at::kBFloat16);
    const at::Tensor actual = Linear(x, weights[i % 2], biases[i % 2]);
    EXPECT_EQ(actual.scalar_type(), at::kBFloat16);
    EXPECT_TRUE(RoundsTo(actual, expected, 1e-6)) << i;
  };
  ParallelFor(2 * std::ssize(counts), check);
  for (int64_t i = 0; i < 2 * std::ssize(counts); ++i) check(i);
}

TEST(PackedWeightsTest, AFormIsMadeOnceUntilTheParameterChanges) {
  const at::Tensor parameter = at::zeros({1});
  int made = 0;
  const auto get = [&](PackedWeights::Form form) {
    return *PackedWeights::Of(parameter, form, [&] { return ++made; });
  };
  PackedWeights packed;
  const PackedWeights::Use use(packed);
  EXPECT_EQ(get(PackedWeights::Form::kForward), 1);
  EXPECT_EQ(get(PackedWeights::Form::kBackward), 2);
  EXPECT_EQ(get(PackedWeights::Form::kForward), 1);
  parameter.add_(1);
  EXPECT_EQ(get(PackedWeights::Form::kForward), 3);
}

}  // namespace
}  // namespace lockstep
