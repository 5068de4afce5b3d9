// What the stand-ins for cuBLAS and cuDNN share. Both return 0 for success. A stand-in declares
// only the leading arguments that it uses, and a function with none reaches the real library.

#ifndef LOCKSTEP_TESTING_DRY_CUDA_LIBRARY_HANDLE_H_
#define LOCKSTEP_TESTING_DRY_CUDA_LIBRARY_HANDLE_H_

#include "testing/dry_cuda/capture.h"
#include "testing/dry_cuda/devices.h"
#include "testing/dry_cuda/memory.h"

namespace lockstep::dry {

inline constexpr int kCublasExecutionFailed = 13;
inline constexpr int kCudnnExecutionFailed = 5000;

using Unused = const void*;

struct LibraryHandle {
  cudaStream_t stream = nullptr;
};

// Returns `failure` if the launch breaks a rule of capture.
inline int LaunchInLibrary(cudaStream_t stream, const char* name, int failure) {
  const auto lock = Lock();
  ForgetUploads();
  return Enqueue(stream, name) == cudaSuccess ? 0 : failure;
}

}  // namespace lockstep::dry

#define LOCKSTEP_DRY_SUCCEEDS(name) \
  int name() { return 0; }
#define LOCKSTEP_DRY_LAUNCHES(name, failure) \
  int name(LibraryHandle* handle) { return LaunchInLibrary(handle->stream, #name, failure); }

#endif  // LOCKSTEP_TESTING_DRY_CUDA_LIBRARY_HANDLE_H_
