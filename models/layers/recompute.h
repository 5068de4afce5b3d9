#ifndef LOCKSTEP_MODELS_LAYERS_RECOMPUTE_H_
#define LOCKSTEP_MODELS_LAYERS_RECOMPUTE_H_

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

namespace lockstep {

using TensorFunction = std::function<at::Tensor(const std::vector<at::Tensor>&)>;

// Returns function(inputs), keeps none of its activations, and runs it again during backward, with
// the same dropout and autocast. `function` must own what it uses. `parameters` are all the trained
// tensors in it: they stay part of the outer graph, so DDP hears of each once, also of one that
// several calls share.
at::Tensor Recompute(TensorFunction function, const std::vector<at::Tensor>& inputs,
                     const std::vector<at::Tensor>& parameters);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_RECOMPUTE_H_
