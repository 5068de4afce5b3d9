// Kernels that pass once over their elements, on the caller's thread.

#ifndef LOCKSTEP_MODELS_OPS_CPU_ELEMENTWISE_H_
#define LOCKSTEP_MODELS_OPS_CPU_ELEMENTWISE_H_

#include <cstdint>

#include "models/ops/cpu/activations.h"
#include "models/ops/plain/activation_kind.h"

namespace lockstep {

// The mask is a hash of the key and each element's index, so the backward pass can recompute it and
// nothing is stored.
struct DropoutMask {
  uint64_t key = 0;
  float probability = 0;
};

// Computes out = dropout(x) + residual for `count` elements. `first` is the index, in the whole
// tensor, of the element that the pointers point to. `residual` may be null, and `out` may be `x`.
void ApplyDropout(DropoutMask mask, int64_t first, int64_t count, const float* x,
                  const float* residual, float* out);

inline bool HasCpuKernel(Activation activation) {
  return activation != Activation::kTanhGelu && activation != Activation::kTanh;
}

// Computes out = activation(x) or, if `dy` is not null, the gradient of x.
void ApplyActivation(Activation activation, int64_t count, Activations x, Activations dy,
                     Activations out);

// Adds each row of `x` to `sums`. Unless `weights` is null, it multiplies `x` first.
void AddRows(int64_t rows, int64_t columns, Activations x, Activations weights, float* sums);

// Computes y = x * factors + shifts. Those two are one row each, and `shifts` may be null.
void ScaleRows(int64_t rows, int64_t columns, Activations x, const float* factors,
               const float* shifts, Activations y);

// Computes one image's max_pool2d with a kernel of 3, a stride of 2 and padding of 1, channels
// last.
void MaxPoolImage(int64_t height, int64_t width, int64_t channels, Activations x, Activations y);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_ELEMENTWISE_H_
