#include "models/ops/cpu/cpu_inference.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/add_norm.h"
#include "models/ops/attention.h"
#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// Of a bfloat16 result, only the last rounding differs from float64's.
void ExpectRoundingOnly(const at::Tensor& actual, const at::Tensor& expected) {
  const double relative = actual.scalar_type() == at::kBFloat16 ? 0x1p-8 : 0;
  EXPECT_TRUE(actual.to(at::kDouble).allclose(expected, relative, 2e-5));
}

TEST(CpuInferenceTest, AttentionEqualsThePaddedPath) {
  const PackedLayout batch({3, 70, 1, 32}, c10::kCPU);
  torch::manual_seed(0);
  OnEachInstructionSet([&] {
    for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
      for (const int64_t head_dim : {10, 32, 72}) {
        const auto qkv = (2 * torch::randn({106, 3, 2, head_dim})).to(type).unbind(1);
        for (const at::Tensor& queries : {qkv[0], qkv[0].slice(0, 0, 4)}) {
          ExpectRoundingOnly(AttendForInference(queries, qkv[1], qkv[2], batch.bounds),
                             AttendPadded(queries.to(at::kDouble), qkv[1].to(at::kDouble),
                                          qkv[2].to(at::kDouble), batch, {}));
        }
      }
    }
  });
}

TEST(CpuInferenceTest, AddNormEqualsThePlainPath) {
  torch::manual_seed(0);
  const at::Tensor residual = 5 + torch::randn({70, 37});
  const NormWeights norm{torch::randn({37}), torch::randn({37}), 1e-3};
  const NormWeights exact{norm.weight.to(at::kDouble), norm.bias.to(at::kDouble), norm.epsilon};
  OnEachInstructionSet([&] {
    for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
      for (const bool post_norm : {false, true}) {
        const at::Tensor branch = torch::randn({70, 37}).to(type);
        const Stream actual = AddNormForInference(residual, branch, norm, post_norm);
        const Stream expected =
            AddNorm(residual.to(at::kDouble), {branch.to(at::kDouble)}, exact, post_norm);
        EXPECT_EQ(actual.input.scalar_type(), type);
        ExpectRoundingOnly(actual.rows, expected.rows);
        ExpectRoundingOnly(actual.input, expected.input);
      }
    }
  });
}

}  // namespace
}  // namespace lockstep
