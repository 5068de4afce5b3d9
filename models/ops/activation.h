#ifndef LOCKSTEP_MODELS_OPS_ACTIVATION_H_
#define LOCKSTEP_MODELS_OPS_ACTIVATION_H_

#include "models/ops/plain/activation_kind.h"

namespace at {
class Tensor;
}  // namespace at

namespace lockstep {

at::Tensor Activate(Activation activation, const at::Tensor& x);

// Activates x + bias, for `x` of two dimensions. `bias` may be undefined. If it is `gated`, the
// columns have two halves, and the activated first multiplies the second. `own_kernel` asks for
// Lockstep's GPU kernel.
at::Tensor Activate(Activation activation, const at::Tensor& x, const at::Tensor& bias, bool gated,
                    bool own_kernel = false);

// Returns whether that kernel takes the output of a linear layer with this weight.
bool CanFuseActivation(const at::Tensor& weight, bool gated);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_ACTIVATION_H_
