// Pools maps of [N, C, H, W], and gates them by their means, as squeeze-and-excitation does.

#ifndef LOCKSTEP_MODELS_OPS_POOLING_H_
#define LOCKSTEP_MODELS_OPS_POOLING_H_

#include <torch/types.h>

#include <functional>

namespace lockstep {

// Computes a ResNet's max_pool2d, with a kernel of 3, a stride of 2 and padding of 1.
at::Tensor MaxPool(const at::Tensor& x);

// Returns [N, C].
at::Tensor MeanOfPixels(const at::Tensor& x);

// Multiplies each channel of each image by its factor. `factors_of` maps the means to those.
at::Tensor Gate(const at::Tensor& x,
                const std::function<at::Tensor(const at::Tensor&)>& factors_of);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_POOLING_H_
