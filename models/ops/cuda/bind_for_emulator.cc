// Tests link this file, which makes the operators run their emulated kernels on CPU tensors.

#include "models/ops/cuda/bindings.h"

namespace lockstep::gpu {

// The grids are those of an H100.
Target CurrentTarget(c10::Device /*device*/) { return {.multiprocessors = 132}; }

TORCH_LIBRARY_IMPL(lockstep, CPU, library) { BindOperators(library); }

}  // namespace lockstep::gpu
