#include "models/ops/cpu/gemm.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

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

}  // namespace
}  // namespace lockstep
