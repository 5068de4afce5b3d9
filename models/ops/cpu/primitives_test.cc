#include "models/ops/cpu/primitives.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

at::Tensor RandomChannelsLast(at::IntArrayRef shape) {
  return at::randn(shape).contiguous(at::MemoryFormat::ChannelsLast);
}

TEST(GemmTest, TransposesFollowsStridesAndAccumulates) {
  const at::Tensor a = at::randn({5, 3});
  const at::Tensor b = at::randn({5, 9});
  for (const auto gemm : {Gemm, GemmByOneDnn}) {
    const at::Tensor out = at::randn({3, 4});
    const at::Tensor expected = a.t().mm(b.slice(1, 0, 4)) + out;
    gemm(Matrix{Floats(a), 5, 3}.t(), {Floats(b), 5, 4, /*stride=*/9}, /*adds=*/true, Floats(out),
         4);
    EXPECT_TRUE(Close(out, expected, 1e-6));
  }
}

TEST(ConvolutionKernelsTest, EqualAtenWithAStrideAndGroups) {
  const ConvolutionShape shape{2,           7, 5, /*in=*/4, /*out=*/6, /*kernel=*/3, /*stride=*/2,
                               /*groups=*/2};
  const at::Tensor x = RandomChannelsLast({2, 4, 7, 5}).requires_grad_();
  const at::Tensor weight = RandomChannelsLast({6, 2, 3, 3}).requires_grad_();
  const at::Tensor dy = RandomChannelsLast({2, 6, 4, 3});
  const at::Tensor expected = at::conv2d(x, weight, {}, 2, 1, 1, 2);
  expected.backward(dy);
  const at::Tensor y = at::empty_like(dy);
  const at::Tensor dx = at::empty_like(x);
  const at::Tensor d_weight = at::empty_like(weight);
  ConvolutionForward(shape, Floats(x), Floats(weight), Floats(y));
  ConvolutionInputGradient(shape, Floats(dy), Floats(weight), Floats(dx));
  ConvolutionWeightGradient(shape, Floats(dy), Floats(x), Floats(d_weight));
  EXPECT_TRUE(Close(y, expected, 2e-6));
  EXPECT_TRUE(Close(dx, x.grad(), 2e-6));
  EXPECT_TRUE(Close(d_weight, weight.grad(), 2e-6));
}

TEST(SoftmaxKernelsTest, EqualAtenOnRowsThatEndInAPartialVector) {
  const at::Tensor x = at::randn({3, 37}).requires_grad_();
  const at::Tensor dy = at::randn({3, 37});
  const at::Tensor expected = (0.5 * x).softmax(1);
  expected.backward(dy);
  OnEachInstructionSet([&] {
    const at::Tensor p = x.detach().clone();
    const at::Tensor gradient = dy.clone();
    SoftmaxRows(3, 37, 0.5, Floats(p));
    SoftmaxRowsBackward(3, 37, 0.5, Floats(p), Floats(gradient));
    EXPECT_TRUE(Close(p, expected, 2e-6));
    EXPECT_TRUE(Close(gradient, x.grad(), 2e-6));
  });
}

TEST(SoftmaxKernelsTest, KeepANanAndGiveAHiddenScoreNoWeight) {
  OnEachInstructionSet([&] {
    const at::Tensor p = at::tensor({0.F, -1e30F, 0.F, 0.F, NAN, 0.F}).view({2, 3});
    SoftmaxRows(2, 3, 1, Floats(p));
    EXPECT_TRUE(Equal(p[0], at::tensor({0.5F, 0.F, 0.5F})));
    EXPECT_TRUE(p[1].isnan().all().item<bool>());
  });
}

TEST(GeluKernelTest, EqualsFloat64InBothDirectionsAndKeepsANan) {
  const at::Tensor x = at::cat({at::linspace(-20, 20, 4001), at::tensor({-1e20F, 1e20F})}),
                   dy = at::full_like(x, 2);
  const at::Tensor exact = x.to(at::kDouble);
  OnEachInstructionSet([&] {
    const at::Tensor y = at::empty_like(x), dx = at::empty_like(x), nan = at::full({1}, NAN);
    Gelu(x.numel(), Floats(x), nullptr, Floats(y));
    Gelu(x.numel(), Floats(x), Floats(dy), Floats(dx));
    // ATen's float32 GELU reaches 1.3e-7 on this scale.
    EXPECT_LE(((y - at::gelu(exact)).abs() / exact.abs().clamp_min(1)).max().item<double>(), 2e-7);
    EXPECT_TRUE(dx.to(at::kDouble).allclose(at::gelu_backward(dy.to(at::kDouble), exact), 0, 1e-6));
    Gelu(1, Floats(nan), nullptr, Floats(nan));
    EXPECT_TRUE(nan.isnan().item<bool>());
  });
}

TEST(DropoutKernelsTest, TheMaskDependsOnlyOnTheKeyAndTheElementsNumber) {
  constexpr DropoutMask kMask{.key = 7, .probability = 0.5};
  const at::Tensor ones = at::ones({1000});
  const at::Tensor whole = at::empty({1000});
  ApplyDropout(kMask, 0, 1000, Floats(ones), nullptr, Floats(whole));
  EXPECT_TRUE((whole.eq(0) | whole.eq(2)).all().item<bool>());
  EXPECT_NEAR(whole.mean().item<float>(), 1, 0.15);
  OnEachInstructionSet([&] {
    const at::Tensor part = at::empty({101});
    ApplyDropout(kMask, 333, 101, Floats(ones), /*residual=*/Floats(ones), Floats(part));
    EXPECT_TRUE(Equal(part, whole.slice(0, 333, 434) + 1));
  });
}

}  // namespace
}  // namespace lockstep
