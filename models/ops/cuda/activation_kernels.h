// The bias and the activation of a feed-forward network, in one pass each way.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_ACTIVATION_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_ACTIVATION_KERNELS_H_

#include <cstdint>

#include "models/ops/cuda/launch.h"
#include "models/ops/plain/activation_kind.h"

namespace lockstep::gpu {

struct ActivationInput {
  // Returns how many blocks share the rows of the backward pass.
  int Parts(const Target& target) const;

  ElementType type;
  int64_t rows;
  int columns;  // Those of the result. A gated input has twice as many.
  Activation activation;
  bool gated;
  const void* x;
  const float* bias;  // It may be null.
};

void LaunchActivate(const ActivationInput& input, void* y, const Target& target);

// `parts` gets Parts() rows, whose sum is the gradient of the bias.
void LaunchActivateBackward(const ActivationInput& input, const void* dy, void* dx, float* parts,
                            const Target& target);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_ACTIVATION_KERNELS_H_
