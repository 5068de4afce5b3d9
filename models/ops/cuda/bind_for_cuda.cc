// A CUDA build links this file, which makes the operators run their kernels on GPU tensors.

#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDAStream.h>

#include "models/ops/cuda/bindings.h"

namespace lockstep::gpu {

Target CurrentTarget(c10::Device device) {
  return {c10::cuda::getCurrentCUDAStream(device.index()).stream(),
          at::cuda::getDeviceProperties(device.index())->multiProcessorCount};
}

TORCH_LIBRARY_IMPL(lockstep, CUDA, library) { BindOperators(library); }

}  // namespace lockstep::gpu
