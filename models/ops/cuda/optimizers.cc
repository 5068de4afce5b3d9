#include "models/ops/cuda/optimizers.h"

#include "models/ops/cuda/operators.h"

namespace lockstep::gpu {

void AdamWUpdate::Apply() const {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  OwnOperators().adamw.call(parameters, gradients, first_moments, second_moments, copies, averages,
                            average_copies, divisors, lr, decay_scale, blocked, steps, momentum,
                            static_cast<int64_t>(form), weight_decay, epsilon);
}

void ScaleEach(at::TensorList tensors, const at::Tensor& factors) {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  OwnOperators().scale_each.call(tensors, factors);
}

}  // namespace lockstep::gpu
