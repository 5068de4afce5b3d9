// The spatial mean and the gate of squeeze-and-excitation, for maps of [N, C, H, W].

#ifndef LOCKSTEP_MODELS_OPS_GATE_H_
#define LOCKSTEP_MODELS_OPS_GATE_H_

#include <torch/types.h>

#include <functional>

namespace lockstep {

// Returns [N, C].
at::Tensor MeanOfPixels(const at::Tensor& x);

// Multiplies each channel of each image by its factor. `factors_of` maps the means to those.
at::Tensor Gate(const at::Tensor& x,
                const std::function<at::Tensor(const at::Tensor&)>& factors_of);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_GATE_H_
