#include "models/ops/convolution.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/cpu/convolution/winograd.h"
#include "models/ops/cpu/gemm.h"
#include "models/ops/cpu/instructions.h"
#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// Float64 takes ATen's own path. A depthwise convolution has a bias.
std::vector<at::Tensor> Results(at::ScalarType type, const ConvolutionShape& s) {
  torch::manual_seed(0);
  const at::ScalarType wide = c10::promoteTypes(type, at::kFloat);
  const at::Tensor x = RandomLeaf({s.batch, s.in, s.height, s.width}, type);
  const at::Tensor weight = RandomLeaf({s.out, s.in / s.groups, s.kernel, s.kernel}, wide);
  const at::Tensor bias = s.groups == s.in ? RandomLeaf({s.out}, wide) : at::Tensor();
  const AutocastTo autocast(type);
  const at::Tensor y = Convolve(x, weight, s.stride, s.groups, bias);
  y.backward(RandomLeaf(y.sizes(), type).contiguous());
  std::vector<at::Tensor> results = {y, x.grad(), weight.grad()};
  if (bias.defined()) results.push_back(bias.grad());
  return results;
}

void ExpectAtensResults(const ConvolutionShape& shape, double tolerance) {
  const auto expected = Results(at::kDouble, shape);
  for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
    // LibTorch's own products in bfloat16 round more often.
    if (type == at::kBFloat16 && !HasBf16Instructions() && shape.groups < shape.in) continue;
    const auto actual = Results(type, shape);
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(RoundsTo(actual[i], expected[i], tolerance))
          << i << " in " << type << " for " << shape.in << " channels of " << shape.height << " x "
          << shape.width;
  }
}

TEST(ConvolutionTest, DepthwiseEqualsAtenToRounding) {
  OnEachInstructionSet([] {
    for (const auto& [kernel, stride] : {std::pair(3, 1), {3, 2}, {5, 1}, {5, 2}, {7, 1}}) {
      for (const auto& [height, width] : {std::pair(1, 2), {31, 14}, {30, 17}})
        ExpectAtensResults({2, height, width, 21, 21, kernel, stride, 21}, 2e-6);
    }
  });
}

TEST(ConvolutionTest, EqualsAtenToRounding) {
  for (const ConvolutionShape& shape : std::vector<ConvolutionShape>{{2, 17, 20, 3, 16, 7, 2, 1},
                                                                     {3, 9, 8, 24, 32, 3, 1, 1},
                                                                     {3, 9, 8, 32, 24, 3, 2, 1},
                                                                     {2, 7, 6, 64, 48, 1, 1, 1},
                                                                     {2, 7, 6, 64, 48, 1, 2, 1},
                                                                     {2, 5, 5, 32, 32, 3, 2, 8},
                                                                     {1, 1, 1, 16, 16, 3, 2, 1}}) {
    ExpectAtensResults(shape, 2e-6);
  }
}

TEST(ConvolutionTest, EqualsAtenOnMapsThatAreSmallerThanTheFilter) {
  for (const auto& [in, kernel, groups] :
       {std::tuple(3, 7, 1), {3, 3, 1}, {16, 3, 1}, {64, 3, 1}, {24, 1, 1}, {32, 3, 8}}) {
    for (const auto& [height, width] : {std::pair(1, 1), {1, 4}, {2, 2}, {3, 1}}) {
      for (const int stride : {1, 2})
        ExpectAtensResults({3, height, width, in, 16, kernel, stride, groups}, 2e-6);
    }
  }
}

TEST(ConvolutionTest, WinogradsMethodEqualsAtenToRounding) {
  const ConvolutionShape shape{2, 7, 5, 128, 192, 3, 1, 1};
  ASSERT_TRUE(SuitsWinograd(shape));
  ExpectAtensResults(shape, 5e-6);
}

}  // namespace
}  // namespace lockstep
