#include "models/ops/weight_copies.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "testing/support/tensors.h"

namespace lockstep {
namespace {

class WeightCopiesTest : public testing::Test {
 protected:
  at::Tensor Operand(const std::vector<at::Tensor>& parameters) {
    const WeightCopies::Use use(copies_);
    return ProductOperand(parameters);
  }
  bool IsCurrent(const std::vector<at::Tensor>& parameters) {
    return Operand(parameters).equal(at::cat(parameters).to(at::kBFloat16));
  }

  WeightCopies copies_{at::kBFloat16};
  at::Tensor a_ = at::randn({2, 3}).requires_grad_(), b_ = at::randn({2, 3}).requires_grad_();
};

TEST_F(WeightCopiesTest, EachParameterGetsItsPartOfTheGradient) {
  const at::Tensor gradient = at::randn({4, 3}, at::kBFloat16);
  Operand({a_, b_}).backward(gradient);
  EXPECT_TRUE(Equal(at::cat({a_.grad(), b_.grad()}), gradient.to(at::kFloat)));
  EXPECT_TRUE(Equal(ProductOperand({a_, b_}), at::cat({a_, b_})));
}

TEST_F(WeightCopiesTest, AChangeInPlaceIsNoticed) {
  const at::Tensor target = at::randn({2, 3});
  EXPECT_TRUE(IsCurrent({target}));
  target.add_(1);
  EXPECT_TRUE(IsCurrent({target}));
}

TEST_F(WeightCopiesTest, AnUpdateLeavesNoCopyBehind) {
  for (const bool writes : {false, true}) {
    EXPECT_TRUE(IsCurrent({a_, b_}) && IsCurrent({b_}));
    b_.variable_data().add_(1);  // As in a fused optimizer, this leaves the version as it is.
    if (writes) copies_.CopyOf(b_).copy_(b_.detach());
    copies_.NoteUpdate(writes);
    EXPECT_TRUE(IsCurrent({a_, b_}) && IsCurrent({b_}));
  }
}

}  // namespace
}  // namespace lockstep
