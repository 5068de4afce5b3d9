#include "models/layers/recompute.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/dropout.h"
#include "models/ops/linear.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(RecomputeTest, RunsTwiceWithTheSameDropoutAndGivesTheSameGradients) {
  int calls = 0;
  const auto gradients = [&](bool recompute) {
    torch::manual_seed(0);
    const at::Tensor x = torch::randn({5, 8}).requires_grad_();
    const std::vector parameters = {torch::randn({8, 8}).requires_grad_(),
                                    torch::randn({8}).requires_grad_()};
    const TensorFunction layer = [&](const std::vector<at::Tensor>& in) {
      ++calls;
      return at::dropout(DropoutAndAdd(Linear(in[0], parameters[0], parameters[1]), 0.3, in[0]),
                         0.3, true)
          .tanh();
    };
    at::Tensor y = x;
    for (int depth = 0; depth < 2; ++depth)
      y = recompute ? Recompute(layer, {y}, parameters) : layer({y});
    y.sum().backward();
    return at::cat({x.grad().flatten(), parameters[0].grad().flatten(), parameters[1].grad(),
                    torch::rand({1})});
  };
  EXPECT_TRUE(Equal(gradients(true), gradients(false)));
  EXPECT_EQ(calls, 4 + 2);
}

}  // namespace
}  // namespace lockstep
