#include "models/ops/cpu/packed/int8_layer.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/cpu/packed/packed_weights.h"
#include "models/ops/fixed_unit.h"
#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// Returns values that a byte holds exactly, as each row runs from -55 to 200 times its own step.
at::Tensor ExactBytes(int64_t rows, int64_t columns) {
  const at::Tensor codes = at::randint(-55, 201, {rows, columns}, at::kFloat);
  codes.select(1, 0).fill_(-55);
  codes.select(1, 1).fill_(200);
  return codes * at::pow(2, at::randint(-8, 0, {rows, 1}, at::kFloat));
}

at::Tensor Dequantized(const at::Tensor& weight) {
  const auto [values, scales] = QuantizeWeight(weight);
  return values * scales.unsqueeze(1);
}

TEST(Int8LayerTest, LinearOnlyRoundsItsOperands) {
  const at::Tensor weight = at::randn({70, 37}), bias = at::randn({70});
  EXPECT_TRUE(Close(Dequantized(weight), weight, 0.01));
  const Int8Linear layer(weight, {}, bias);
  OnEachInstructionSet([&] {
    for (const int64_t rows : {1, 96, 211}) {
      const at::Tensor x = ExactBytes(rows, 37), residual = at::randn({rows, 70});
      EXPECT_TRUE(Close(layer(x, {residual, Activation::kGelu}),
                        at::gelu(at::linear(x, Dequantized(weight), bias) + residual), 2e-6));
    }
  });
}

TEST(Int8LayerTest, ItsGeluIntoBf16IsNearlyExact) {
  const at::Tensor x = at::cat({at::linspace(-6, 6, 999), at::tensor({-1e4F, 1e4F})});
  const at::Tensor y = Int8Linear(at::zeros({1001, 4}), {}, x)(
      at::ones({1, 4}), {{}, Activation::kGelu}, at::kBFloat16);
  EXPECT_TRUE(at::allclose(y[0].to(at::kFloat), at::gelu(x), 0x1p-8, 3e-4));
}

// Without VNNI, the sum of two such products would pass the range of 16 bits.
TEST(Int8LayerTest, TheLargestOperandsDoNotSaturate) {
  const at::Tensor ones = at::ones({24, 64});
  EXPECT_TRUE(Close(Int8Linear(ones, {}, {})(ones, {}), ones.mm(Dequantized(ones).t()), 1e-6));
}

TEST(Int8LayerTest, ARowDependsOnNoOtherAndKeepsANan) {
  const Int8Linear layer(at::randn({20, 33}), {}, {});
  const at::Tensor x = at::randn({100, 33});
  x[0][5] = NAN;
  x[1] = 0;
  const at::Tensor y = layer(x, {});
  EXPECT_TRUE(y[0].isnan().all().item<bool>());
  EXPECT_TRUE(Equal(y[1], at::zeros({20})));
  EXPECT_TRUE(Equal(y.slice(0, 97), layer(x.slice(0, 97), {})));
}

TEST(Int8LayerTest, AConvolutionOnlyRoundsItsOperands) {
  const at::NoGradGuard no_grad;
  const BatchNormState norm{at::randn({24}), at::randn({24}), at::randn({24}), at::rand({24}) + 1};
  for (const auto& [kernel, stride] : {std::pair(3, 1), {3, 2}, {1, 1}, {1, 2}}) {
    PackedWeights packed(/*quantizes=*/true);
    const PackedWeights::Use use(packed);
    const at::Tensor filters = at::randn({24, kernel * kernel * 64});
    const auto maps = [&](const at::Tensor& rows) {
      return rows.view({24, kernel, kernel, 64}).permute({0, 3, 1, 2});
    };
    const at::Tensor x = (kernel == 1 ? ExactBytes(3 * 35, 64) : ExactBytes(3, 35 * 64))
                             .view({3, 7, 5, 64})
                             .permute({0, 3, 1, 2});
    const at::Tensor convolved = at::conv2d(x, maps(Dequantized(filters)), {}, stride, kernel / 2);
    const Epilogue epilogue{at::randn_like(convolved), Activation::kRelu};
    EXPECT_TRUE(RoundsTo(
        ConvolvePacked(x, {maps(filters), stride, norm}, epilogue).value(),
        BatchNorm(convolved, norm, /*training=*/false, 1, epilogue).to(at::kDouble), 5e-6));
  }
}

}  // namespace
}  // namespace lockstep
