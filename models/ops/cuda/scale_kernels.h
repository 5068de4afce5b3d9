// Multiplies each of many tensors by a factor of its own that is on the device. ATen's
// _foreach_mul_ makes a launch for each tensor to do that.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_SCALE_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_SCALE_KERNELS_H_

#include <cstdint>
#include <span>

#include "models/ops/cuda/launch.h"

namespace lockstep::gpu {

struct ScaledTensor {
  float* values;  // They may start at any element.
  const float* factor;
  int64_t count;
};

// One launch takes up to 128 tensors.
void LaunchScaleEach(std::span<const ScaledTensor> tensors, const Target& target);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_SCALE_KERNELS_H_
