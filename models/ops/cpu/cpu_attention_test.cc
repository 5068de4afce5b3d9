#include "models/ops/cpu/cpu_attention.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/attention.h"
#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

std::vector<at::Tensor> Results(decltype(Attend)* attend, at::ScalarType type, int64_t queries,
                                int64_t head_dim) {
  const PackedLayout batch({3, 70, 1, 32}, c10::kCPU);
  torch::manual_seed(0);
  const auto random = [&](int64_t rows) { return RandomLeaf({rows, 3, head_dim}, type); };
  const std::vector<at::Tensor> inputs = {random(queries), random(106), random(106)};
  const at::Tensor y = attend(4 * inputs[0], inputs[1], inputs[2], batch, {});
  y.backward(random(queries));
  return {y, inputs[0].grad(), inputs[1].grad(), inputs[2].grad()};
}

TEST(CpuAttentionTest, EqualsThePaddedPathToRounding) {
  for (const auto& [queries, head_dim] : {std::pair(106, 10), {106, 32}, {106, 110}, {4, 10}}) {
    const auto expected = Results(AttendPadded, at::kDouble, queries, head_dim);
    OnEachInstructionSet([&] {
      for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
        const auto actual = Results(Attend, type, queries, head_dim);
        for (size_t i = 0; i < expected.size(); ++i)
          EXPECT_TRUE(RoundsTo(actual[i], expected[i], 5e-6)) << i;
      }
    });
  }
}

TEST(CpuAttentionTest, ANanStaysInItsOwnSequence) {
  const PackedLayout batch({5, 5}, c10::kCPU);
  const at::Tensor x = at::randn({10, 1, 4});
  x[0][0][0] = NAN;
  const at::Tensor is_nan = Attend(x, x, x, batch, {}).isnan().view({2, -1});
  EXPECT_TRUE(is_nan[0].all().item<bool>());
  EXPECT_FALSE(is_nan[1].any().item<bool>());
}

TEST(CpuAttentionTest, BackwardUsesTheDropoutOfForward) {
  const PackedLayout batch({20}, c10::kCPU);
  const auto random = [] { return torch::randn({20, 1, 20}).requires_grad_(); };
  const std::vector<at::Tensor> inputs = {random(), random(), random()};
  const auto attend = [&](const at::Tensor& values) {
    torch::manual_seed(3);
    return AttendOnCpu(inputs[0], inputs[1], values, batch.bounds, false, {.dropout = 0.5})
        .squeeze(1);
  };
  const at::Tensor kept = attend(torch::eye(20).unsqueeze(1)).ne(0);  // The weights themselves.
  EXPECT_NEAR(kept.sum().item<double>(), 200, 50);
  const at::Tensor weights =
      (inputs[0].squeeze(1).mm(inputs[1].squeeze(1).t()) / std::sqrt(20)).softmax(1);
  const at::Tensor dy = torch::randn({20, 20});
  const auto expected =
      torch::autograd::grad({(2 * weights * kept).mm(inputs[2].squeeze(1))}, inputs, {dy});
  const auto actual = torch::autograd::grad({attend(inputs[2])}, inputs, {dy});
  for (size_t i = 0; i < inputs.size(); ++i) EXPECT_TRUE(Close(actual[i], expected[i], 5e-6));
}

TEST(CpuAttentionTest, TilesOfALongSequenceRepeatTheirDropout) {
  const PackedLayout batch({600}, c10::kCPU);
  for (const int64_t window : {0, 9}) {
    const at::Tensor q = torch::randn({600, 1, 4}), dy = torch::randn({600, 1, 4});
    const at::Tensor v = torch::randn({600, 1, 4}).requires_grad_();
    const at::Tensor y =
        AttendOnCpu(q, q, v, batch.bounds, false, {.dropout = 0.5, .window = window});
    y.backward(dy);
    // The result is linear in the values.
    EXPECT_NEAR((y * dy).sum().item<double>(), (v * v.grad()).sum().item<double>(), 1e-3);
  }
}

}  // namespace
}  // namespace lockstep
