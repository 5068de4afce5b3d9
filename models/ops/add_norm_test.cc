#include "models/ops/add_norm.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(AddNormTest, TheStreamIsTheSumOrItsNorm) {
  const at::Tensor residual = at::tensor({1.0, 2.0, 3.0, 5.0}).view({2, 2});
  const Branch branch{at::ones_like(residual), at::tensor({1.0, 2.0}), at::tensor({2.0, -1.0}),
                      at::tensor({0.0, 2.0})};
  const NormWeights norm{at::tensor({2.0, 3.0}), at::tensor({0.5, 0.0})};
  const at::Tensor sum = at::tensor({1.0, 2.0, 11.0, -1.0}).view({2, 2});
  const at::Tensor normed = at::tensor({-1.5, 3.0, 2.5, -3.0}).view({2, 2});
  const Stream before = AddNorm(residual, branch, norm, /*post_norm=*/false);
  EXPECT_TRUE(Equal(before.rows, sum));
  EXPECT_TRUE(Close(before.input, normed, 1e-12));
  EXPECT_TRUE(Close(AddNorm(residual, branch, norm, /*post_norm=*/true).rows, normed, 1e-12));
  EXPECT_TRUE(Equal(AddNorm(residual, branch, {}, /*post_norm=*/true).rows, sum));
}

}  // namespace
}  // namespace lockstep
