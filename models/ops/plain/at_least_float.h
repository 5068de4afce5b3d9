#ifndef LOCKSTEP_MODELS_OPS_PLAIN_AT_LEAST_FLOAT_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_AT_LEAST_FLOAT_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

// Promotes a 16-bit result of autocast to float32, for sums and norms that need the precision.
inline at::Tensor AtLeastFloat(const at::Tensor& x) {
  return x.to(c10::promoteTypes(x.scalar_type(), at::kFloat));
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_AT_LEAST_FLOAT_H_
