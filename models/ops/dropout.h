#ifndef LOCKSTEP_MODELS_OPS_DROPOUT_H_
#define LOCKSTEP_MODELS_OPS_DROPOUT_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

// Returns at::dropout(x) + residual. With a float32 residual on the CPU it is one pass that stores
// no mask.
at::Tensor DropoutAndAdd(const at::Tensor& x, double probability, const at::Tensor& residual);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_DROPOUT_H_
