// Implements the operators: checks their tensors, allocates the results and launches the kernels.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_BINDINGS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_BINDINGS_H_

#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>
#include <torch/library.h>

#include "models/ops/cuda/launch.h"

namespace lockstep::gpu {

// A CUDA build binds them for GPU tensors. The tests bind them for CPU tensors, and link the
// emulated kernels.
void BindOperators(torch::Library& library);

// BindOperators calls this.
void BindTransformerOperators(torch::Library& library);

ElementType TypeOf(at::ScalarType type);

// The caller of BindOperators defines this.
Target CurrentTarget(c10::Device device);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_BINDINGS_H_
