// One pass over the parameters for clipping, AdamW, weight decay, their 16-bit copies, and a moving
// average with its own copies.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_ADAMW_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_ADAMW_KERNELS_H_

#include <cstdint>
#include <span>

#include "models/ops/cuda/launch.h"
#include "models/ops/plain/adamw_form.h"

namespace lockstep::gpu {

// These arrays may start at any element, as gradients do in DDP's buckets.
struct AdamWTensor {
  float* parameter;
  const float* gradient;
  float* first_moment;
  float* second_moment;
  // These may be null.
  const float* divisor;  // One value, by which the gradient is clipped.
  void* copy;
  float* average;
  void* average_copy;
  int64_t count;
};

// The pointers are to single values on the device.
struct AdamWScalars {
  const float* lr;
  const float* decay_scale;  // It may be null.
  const float* blocked;      // If it is not 0, only the averages move.
  const double* steps;       // The count includes this step.
  const float* momentum;     // That of the averages.
  AdamWForm form;
  float weight_decay;
  float epsilon;
};

// One launch takes up to 48 tensors.
void LaunchAdamW(std::span<const AdamWTensor> tensors, const AdamWScalars& scalars,
                 ElementType copy_type, const Target& target);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_ADAMW_KERNELS_H_
