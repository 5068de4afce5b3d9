#include "models/ops/convolution.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/cpu/primitives.h"
#include "models/ops/cpu/winograd.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// Float64 takes ATen's own path.
std::vector<at::Tensor> Results(at::ScalarType type, const ConvolutionShape& s) {
  torch::manual_seed(0);
  const auto random = [&](at::IntArrayRef shape) {
    return torch::randn(shape).to(type).contiguous(at::MemoryFormat::ChannelsLast).requires_grad_();
  };
  const at::Tensor x = random({s.batch, s.in, s.height, s.width});
  const at::Tensor weight = random({s.out, s.in / s.groups, s.kernel, s.kernel});
  const at::Tensor y = Convolve(x, weight, s.stride, s.groups);
  y.backward(random(y.sizes()).contiguous());
  return {y, x.grad(), weight.grad()};
}

void ExpectAtensResults(const ConvolutionShape& shape, double tolerance) {
  const auto expected = Results(at::kDouble, shape);
  const auto actual = Results(at::kFloat, shape);
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_TRUE(Close(actual[i].to(at::kDouble), expected[i], tolerance)) << i;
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

TEST(ConvolutionTest, WinogradsMethodEqualsAtenToRounding) {
  const ConvolutionShape shape{2, 7, 5, 128, 192, 3, 1, 1};
  ASSERT_TRUE(SuitsWinograd(shape));
  ExpectAtensResults(shape, 5e-6);
}

}  // namespace
}  // namespace lockstep
