#include "models/ops/fixed_unit.h"

#include <gtest/gtest.h>
#include <torch/utils.h>

#include "models/ops/cpu/instructions.h"
#include "models/ops/cpu/packed/packed_weights.h"
#include "models/ops/cpu/product.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(FixedUnitTest, AFoldedConvolutionEqualsThePlainPathToRounding) {
  if (MultiplySuitsProcessor()) GTEST_SKIP() << "no convolution is folded without AVX-512";
  const at::NoGradGuard no_grad;
  const BatchNormState norm{at::randn({24}), at::randn({24}), at::randn({24}), at::rand({24}) + 1};
  const at::Tensor weight = RandomLeaf({24, 10, 3, 3}, at::kFloat) / 8;
  PackedWeights packed;
  const PackedWeights::Use use(packed);
  for (const Activation activation :
       {Activation::kRelu, Activation::kSilu, Activation::kHardSwish}) {
    const int64_t batch = 1 + static_cast<int>(activation);
    const at::Tensor x = RandomLeaf({batch, 10, 9, 6}, at::kFloat);
    const Epilogue epilogue{RandomLeaf({batch, 24, 5, 3}, at::kFloat), activation};
    const at::Tensor expected =
        BatchNorm(at::conv2d(x, weight, {}, 2, 1), norm, /*training=*/false, 1, epilogue);
    EXPECT_TRUE(Close(ConvolvePacked(x, {weight, 2, norm}, epilogue).value(), expected, 2e-6));
    if (!HasBf16Instructions()) continue;
    const AutocastTo autocast(at::kBFloat16);
    EXPECT_TRUE(RoundsTo(ConvolvePacked(x, {weight, 2, norm}, epilogue).value(),
                         expected.to(at::kDouble), 0x1p-8));
  }
}

}  // namespace
}  // namespace lockstep
