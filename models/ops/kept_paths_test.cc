#include "models/ops/kept_paths.h"

#include <gtest/gtest.h>
#include <torch/autograd.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(KeptPathsTest, EqualsMultiplyingTheWholeBranchInBothDirections) {
  for (const auto& [factors, count] : {std::pair(at::tensor({0.F, 2.F, 0.F, 2.F}), 2),
                                       {at::full({4}, 2.0), 4},
                                       {at::zeros({4}), 1}}) {
    const at::Tensor x = at::randn({12, 5}).requires_grad_(),
                     weight = at::randn({5}).requires_grad_();
    const at::Tensor expected = x + x.sin() * weight * factors.repeat_interleave(3).unsqueeze(1);
    const KeptPaths kept(factors);
    const auto [all, some] = kept.Split(x);
    EXPECT_EQ(some.size(0), 3 * count);
    const at::Tensor actual = kept.Join(all, some.sin() * weight), dy = at::randn_like(x);
    EXPECT_TRUE(Close(actual, expected, 1e-6));
    const auto ours = torch::autograd::grad({actual}, {x, weight}, {dy});
    const auto plain = torch::autograd::grad({expected}, {x, weight}, {dy});
    for (size_t i = 0; i < 2; ++i) EXPECT_TRUE(Close(ours[i], plain[i], 1e-6));
  }
}

}  // namespace
}  // namespace lockstep
