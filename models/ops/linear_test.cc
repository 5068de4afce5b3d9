#include "models/ops/linear.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/cpu/instructions.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// Float64 takes ATen's own path. Two passes, in which one weight is used twice.
std::vector<at::Tensor> Results(at::ScalarType type) {
  torch::manual_seed(0);
  const auto random = [&](at::IntArrayRef shape) {
    return torch::randn(shape).to(type).requires_grad_();
  };
  const at::Tensor table = random({9, 33});
  const at::Tensor square = random({33, 33});
  const at::Tensor narrow = random({5, 33});
  const at::Tensor bias = random({5});
  at::Tensor y;
  for (const at::Tensor& ids : {torch::tensor({4}), torch::tensor({3, 1, 3, 8, 0})}) {
    y = Linear(Linear(Linear(Embed(table, ids, 1), square, {}), square, {}), narrow, bias);
    y.backward(random(y.sizes()));
  }
  return {y, table.grad(), square.grad(), narrow.grad(), bias.grad()};
}

TEST(LinearTest, EqualsAtenToRounding) {
  const auto expected = Results(at::kDouble);
  const auto actual = Results(at::kFloat);
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_TRUE(Close(actual[i].to(at::kDouble), expected[i], 2e-6)) << i;
}

TEST(LinearTest, InBf16OnlyTheOutputAndTheInputsGradientAreRounded) {
  if (!HasBf16Instructions()) GTEST_SKIP() << "LibTorch's own products run on this processor";
  const auto results = [](int64_t rows, at::ScalarType type) {
    torch::manual_seed(0);
    const at::ScalarType wide = c10::promoteTypes(type, at::kFloat);
    const at::Tensor x = RandomLeaf({rows, 33}, type), weight = RandomLeaf({70, 33, 1, 1}, wide),
                     bias = RandomLeaf({70}, wide);
    const at::Tensor dy = RandomLeaf({rows, 70}, type);
    const AutocastTo autocast(type);
    const at::Tensor y = Linear(x, weight, bias);
    y.backward(dy);
    Linear(x.detach(), weight, bias).backward(dy);
    return std::vector{y, x.grad(), weight.grad(), bias.grad()};
  };
  // Threads share out the columns of few rows, and the rows of many.
  for (const int threads : {1, 2}) {
    at::set_num_threads(threads);
    for (const int64_t rows : {1, 23, 1301, 1601}) {
      const auto expected = results(rows, at::kDouble), actual = results(rows, at::kBFloat16);
      for (size_t i = 0; i < expected.size(); ++i) {
        EXPECT_TRUE(RoundsTo(actual[i], expected[i], 2e-6))
            << "result " << i << " of " << rows << " rows on " << threads << " threads";
      }
    }
  }
}

}  // namespace
}  // namespace lockstep
