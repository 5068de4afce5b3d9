// What the host needs in order to launch a kernel. It includes neither CUDA nor LibTorch.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_LAUNCH_H_
#define LOCKSTEP_MODELS_OPS_CUDA_LAUNCH_H_

#include <cstdint>

namespace lockstep::gpu {

enum class ElementType { kFloat32, kFloat16, kBFloat16 };

struct Target {
  void* stream = nullptr;  // A cudaStream_t of the current device.
  int multiprocessors = 1;
};

// A thread loads or stores this much at once, at an address that is a multiple of it.
inline constexpr int kVectorBytes = 16;

constexpr int VectorWidth(ElementType type) {
  return kVectorBytes / (type == ElementType::kFloat32 ? 4 : 2);
}

// In the kernels of a transformer block, each thread works on this many neighbouring columns.
inline constexpr int kColumnsPerThread = 4;

constexpr int64_t CeilDiv(int64_t count, int64_t size) { return (count + size - 1) / size; }

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_LAUNCH_H_
