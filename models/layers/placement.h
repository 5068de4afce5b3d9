#ifndef LOCKSTEP_MODELS_LAYERS_PLACEMENT_H_
#define LOCKSTEP_MODELS_LAYERS_PLACEMENT_H_

#include <torch/nn/module.h>

namespace lockstep {

// Where a model's tensors live, and the type of those that hold real numbers.
struct Placement {
  c10::Device device = c10::kCPU;
  at::ScalarType dtype = at::kFloat;
};

// Moves parameters and buffers in place. Unlike LibTorch's Module::to, it leaves integer buffers
// integers.
void Place(torch::nn::Module& module, const Placement& placement);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_LAYERS_PLACEMENT_H_
