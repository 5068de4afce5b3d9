#include "models/ops/plain/batch_norm.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(BatchNormTest, EachGroupHasItsOwnStatisticsAndTheFirstIsRemembered) {
  const BatchNormState state{torch::ones({1}), torch::zeros({1}), torch::zeros({1}),
                             torch::ones({1})};
  const at::Tensor input = torch::tensor({1.0, 3.0, 100.0, 50.0}).view({4, 1});
  const at::Tensor output =
      BatchNorm(input, state, true, 2,
                {.residual = torch::full({4, 1}, 0.5), .activation = Activation::kRelu});
  EXPECT_TRUE(Close(output.flatten(), torch::tensor({0.0, 1.5, 1.5, 0.0}), 1e-5));
  EXPECT_TRUE(Close(state.running_mean, torch::tensor({0.2}), 1e-6));
  EXPECT_TRUE(Close(state.running_var, torch::tensor({1.1}), 1e-6));
  EXPECT_TRUE(Close(BatchNorm(input, state, false, 2, {}), (input - 0.2) / std::sqrt(1.1), 1e-5));
}

}  // namespace
}  // namespace lockstep
