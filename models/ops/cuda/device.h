// All that a kernel may use of CUDA. Where nvcc is not the compiler, the emulator of the tests
// defines the first half of these names, and the same kernel runs on the CPU.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_DEVICE_H_
#define LOCKSTEP_MODELS_OPS_CUDA_DEVICE_H_

#include <cstdint>

#include "models/ops/cuda/launch.h"

#ifndef __CUDACC__
#include "testing/cuda_emulator/cuda_emulator.h"
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstring>
#include <stdexcept>
#include <string>

// The compiler leaves room for `blocks` blocks of `threads` threads on one multiprocessor.
#define LOCKSTEP_KERNEL(threads, blocks) __global__ __launch_bounds__(threads, blocks)
#define LOCKSTEP_DEVICE __device__ __forceinline__
#define LOCKSTEP_SHARED __shared__
#define LOCKSTEP_UNROLL _Pragma("unroll")

namespace lockstep::gpu {

using Half = __half;
using BFloat16 = __nv_bfloat16;

LOCKSTEP_DEVICE int ThreadIndex() { return static_cast<int>(threadIdx.x); }
LOCKSTEP_DEVICE int BlockIndex() { return static_cast<int>(blockIdx.x); }
LOCKSTEP_DEVICE void SyncThreads() { __syncthreads(); }

// Returns `value` from the lane whose number is ours XOR `mask`. The whole warp must call it.
template <typename T>
LOCKSTEP_DEVICE T ShuffleXor(T value, int mask) {
  uint32_t words[sizeof(T) / 4];
  static_assert(sizeof(words) == sizeof(T));
  memcpy(words, &value, sizeof(T));
  LOCKSTEP_UNROLL
  for (uint32_t& word : words) word = __shfl_xor_sync(~0U, word, mask);
  memcpy(&value, words, sizeof(T));
  return value;
}

// A real GPU checks alignment itself. The emulator's version of this function checks it instead.
template <typename T>
LOCKSTEP_DEVICE T* RequireAligned(T* pointer) {
  return pointer;
}

// Declare it LOCKSTEP_SHARED.
template <typename T, int kSize>
struct SharedArray {
  LOCKSTEP_DEVICE T Get(int index) const { return values[index]; }
  LOCKSTEP_DEVICE void Set(int index, const T& value) { values[index] = value; }

  T values[kSize];
};

template <typename... Arguments>
void Launch(void (*kernel)(Arguments...), int64_t blocks, int threads, void* stream,
            const Arguments&... arguments) {
  const void* pointers[] = {&arguments...};
  const cudaError_t error = cudaLaunchKernel(kernel, blocks, threads, const_cast<void**>(pointers),
                                             0, static_cast<cudaStream_t>(stream));
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(error));
  }
}

}  // namespace lockstep::gpu
#endif

namespace lockstep::gpu {

inline constexpr int kWarpSize = 32;

// These neighbouring elements are loaded or stored in one instruction.
template <typename T, int kWidth>
struct alignas(sizeof(T) * kWidth) Vector {
  LOCKSTEP_DEVICE float operator[](int index) const { return static_cast<float>(values[index]); }
  LOCKSTEP_DEVICE void Set(int index, float value) { values[index] = static_cast<T>(value); }

  T values[kWidth];
};

// The offsets count elements of type T.
template <typename T, int kWidth>
LOCKSTEP_DEVICE Vector<T, kWidth> Load(const void* array, int64_t offset) {
  return *RequireAligned(
      reinterpret_cast<const Vector<T, kWidth>*>(static_cast<const T*>(array) + offset));
}

template <typename T, int kWidth>
LOCKSTEP_DEVICE void Store(void* array, int64_t offset, const Vector<T, kWidth>& vector) {
  *RequireAligned(reinterpret_cast<Vector<T, kWidth>*>(static_cast<T*>(array) + offset)) = vector;
}

// Calls launch<T>() with the elements' type.
template <typename Launcher>
void ForType(ElementType type, const Launcher& launch) {
  switch (type) {
    case ElementType::kFloat32:
      return launch.template operator()<float>();
    case ElementType::kFloat16:
      return launch.template operator()<Half>();
    case ElementType::kBFloat16:
      return launch.template operator()<BFloat16>();
  }
}

// Calls launch<T, kWidth>() with the elements' type, and with a width of 16 bytes or one element.
template <typename Launcher>
void ForElements(ElementType type, bool wide, const Launcher& launch) {
  ForType(type, [&]<typename T>() {
    if (wide) return launch.template operator()<T, kVectorBytes / sizeof(T)>();
    launch.template operator()<T, 1>();
  });
}

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_DEVICE_H_
