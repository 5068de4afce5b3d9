#include "models/kernels/cuda/adamw.h"

#include "models/kernels/cuda/operators.h"

namespace lockstep::gpu {

void AdamWUpdate::Apply() const {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  OwnOperators().adamw.call(parameters, gradients, first_moments, second_moments, copies, averages,
                            average_copies, divisors, lr, decay_scale, blocked, steps, momentum,
                            static_cast<int64_t>(form), weight_decay, epsilon);
}

}  // namespace lockstep::gpu
