#ifndef LOCKSTEP_MODELS_SSL_L2_NORMALIZE_H_
#define LOCKSTEP_MODELS_SSL_L2_NORMALIZE_H_

#include <ATen/core/Tensor.h>

#include "models/ops/plain/at_least_float.h"

namespace lockstep {

// torch.nn.functional.normalize: scales the vectors along `dimension` to length 1.
inline at::Tensor L2Normalize(const at::Tensor& x, int64_t dimension = 1) {
  const at::Tensor wide = AtLeastFloat(x);
  return wide / wide.norm(2, {dimension}, /*keepdim=*/true).clamp_min(1e-12);
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_SSL_L2_NORMALIZE_H_
