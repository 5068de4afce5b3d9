#include "models/ops/cpu/convolution/patch_convolution.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

void ExpectFloat64sResults(const ConvolutionShape& s) {
  const auto random = [](at::IntArrayRef shape) { return at::randn(shape).permute({0, 3, 1, 2}); };
  const at::Tensor x = random({s.batch, s.height, s.width, s.in});
  const at::Tensor weight = random({s.out, s.kernel, s.kernel, s.in});
  const at::Tensor dy = random({s.batch, s.Scaled(s.height), s.Scaled(s.width), s.out});
  const at::Tensor exact_x = x.to(at::kDouble).requires_grad_();
  const at::Tensor exact_weight = weight.to(at::kDouble).contiguous().requires_grad_();
  const at::Tensor expected = at::conv2d(exact_x, exact_weight, {}, s.stride, s.kernel / 2);
  expected.backward(dy.to(at::kDouble));
  OnEachInstructionSet([&] {
    const at::Tensor y = dy * NAN, dx = x * NAN, d_weight = weight * NAN;
    PatchForward(s, Floats(x), Floats(weight), Floats(y));
    PatchInputGradient(s, Floats(dy), Floats(weight), Floats(dx));
    PatchWeightGradient(s, Floats(dy), Floats(x), Floats(d_weight));
    EXPECT_TRUE(Close(y.to(at::kDouble), expected, 2e-6));
    EXPECT_TRUE(Close(dx.to(at::kDouble), exact_x.grad(), 2e-6));
    EXPECT_TRUE(Close(d_weight.to(at::kDouble), exact_weight.grad(), 2e-6));
  });
}

TEST(PatchConvolutionTest, EqualsFloat64ForEachFilterAndStride) {
  for (const int64_t kernel : {1, 3, 7}) {
    for (const int64_t stride : {1, 2}) {
      for (const auto& [height, width] : {std::pair(1, 1), {2, 3}, {9, 8}}) {
        SCOPED_TRACE(testing::Message() << kernel << " by " << stride << " on " << height);
        ExpectFloat64sResults({3, height, width, /*in=*/37, /*out=*/21, kernel, stride, 1});
      }
    }
  }
}

TEST(PatchConvolutionTest, EqualsFloat64WhereTheWeightsGradientIsSummedInParts) {
  ExpectFloat64sResults({4, 60, 58, /*in=*/3, /*out=*/5, /*kernel=*/3, /*stride=*/2, 1});
}

}  // namespace
}  // namespace lockstep
