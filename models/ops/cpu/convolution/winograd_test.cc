#include "models/ops/cpu/convolution/winograd.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/instruction_sets.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

// Whole and cut tiles, several runs of tiles, and narrow layers or several blocks either way.
constexpr ConvolutionShape kShapes[] = {
    {1, 4, 4, 64, 64, 3, 1, 1},    {2, 7, 5, 128, 192, 3, 1, 1}, {5, 21, 18, 64, 128, 3, 1, 1},
    {9, 14, 17, 128, 64, 3, 1, 1}, {1, 4, 4, 16, 16, 3, 1, 1},   {2, 7, 5, 48, 32, 3, 1, 1},
    {13, 21, 18, 16, 32, 3, 1, 1}, {32, 32, 32, 16, 16, 3, 1, 1}};

struct WinogradCase {
  explicit WinogradCase(const ConvolutionShape& s) : shape(s) {
    torch::manual_seed(0);
    x = torch::randn({s.batch, s.in, s.height, s.width}).contiguous(kChannelsLast);
    weight = torch::randn({s.out, s.in, 3, 3}).contiguous(kChannelsLast);
    dy = torch::randn({s.batch, s.out, s.height, s.width}).contiguous(kChannelsLast);
  }

  std::vector<at::Tensor> Ours() const {
    std::vector results = {at::full_like(dy, NAN), at::full_like(x, NAN),
                           at::full_like(weight, NAN)};
    const auto data = [](const at::Tensor& tensor) { return tensor.data_ptr<float>(); };
    WinogradForward(shape, data(x), data(weight), data(results[0]));
    WinogradInputGradient(shape, data(dy), data(weight), data(results[1]));
    WinogradWeightGradient(shape, data(dy), data(x), data(results[2]));
    return results;
  }

  std::vector<at::Tensor> InFloat64() const {
    const at::Tensor input = x.to(at::kDouble).requires_grad_();
    const at::Tensor filters = weight.to(at::kDouble).requires_grad_();
    const at::Tensor y = at::conv2d(input, filters, {}, 1, 1);
    y.backward(dy.to(at::kDouble));
    return {y, input.grad(), filters.grad()};
  }

  ConvolutionShape shape;
  at::Tensor x, weight, dy;
};

TEST(WinogradTest, EqualsAtenToRounding) {
  for (const ConvolutionShape& shape : kShapes) {
    ASSERT_TRUE(SuitsWinograd(shape));
    const WinogradCase random(shape);
    const auto expected = random.InFloat64();
    OnEachInstructionSet([&] {
      const auto actual = random.Ours();
      for (size_t i = 0; i < expected.size(); ++i)
        EXPECT_TRUE(Close(actual[i].to(at::kDouble), expected[i], 5e-6)) << shape.in << " " << i;
    });
  }
}

TEST(WinogradTest, DoesNotDependOnTheThreads) {
  for (const ConvolutionShape& shape : kShapes) {
    const WinogradCase random(shape);
    at::set_num_threads(1);
    const auto expected = random.Ours();
    at::set_num_threads(3);
    const auto actual = random.Ours();
    for (size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(Equal(actual[i], expected[i])) << i;
  }
}

TEST(WinogradTest, AnEmptyBatchGivesTheWeightsNoGradient) {
  for (const int64_t channels : {16, 64})
    EXPECT_EQ(
        WinogradCase({0, 8, 8, channels, channels, 3, 1, 1}).Ours()[2].count_nonzero().item<int>(),
        0);
}

}  // namespace
}  // namespace lockstep
