#include "models/ops/cpu/elementwise.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(GeluKernelTest, EqualsFloat64InBothDirectionsAndKeepsANan) {
  const at::Tensor x = at::cat({at::linspace(-20, 20, 4001), at::tensor({-1e20F, 1e20F})}),
                   dy = at::full_like(x, 2);
  const at::Tensor exact = x.to(at::kDouble);
  OnEachInstructionSet([&] {
    const at::Tensor y = at::empty_like(x), dx = at::empty_like(x), nan = at::full({1}, NAN);
    ApplyActivation(Activation::kGelu, x.numel(), {Floats(x)}, {}, {Floats(y)});
    ApplyActivation(Activation::kGelu, x.numel(), {Floats(x)}, {Floats(dy)}, {Floats(dx)});
    // ATen's float32 GELU reaches 1.3e-7 on this scale.
    EXPECT_LE(((y - at::gelu(exact)).abs() / exact.abs().clamp_min(1)).max().item<double>(), 2e-7);
    EXPECT_TRUE(dx.to(at::kDouble).allclose(at::gelu_backward(dy.to(at::kDouble), exact), 0, 1e-6));
    ApplyActivation(Activation::kGelu, 1, {Floats(nan)}, {}, {Floats(nan)});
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
