// The dry runtime's GPUs. DRY_GPUS gives their number, DRY_CAPABILITY is 75, 80 or 90, and
// DRY_GPU_MB is the memory of each.

#ifndef LOCKSTEP_TESTING_DRY_CUDA_DEVICES_H_
#define LOCKSTEP_TESTING_DRY_CUDA_DEVICES_H_

#include <cuda_runtime_api.h>

#include <mutex>
#include <type_traits>

namespace lockstep::dry {

// One lock guards all of the runtime's state. Each entry point takes it.
std::unique_lock<std::recursive_mutex> Lock();

int DeviceCount();
int CurrentDevice();
const cudaDeviceProp& Properties();

// Any use of a GPU creates the process's context on it.
void UseDevice();

// Makes `error` the thread's last one, and returns it.
cudaError_t Fail(cudaError_t error);

// Ends a call that succeeds with one result.
template <typename T>
cudaError_t Give(T* result, std::type_identity_t<T> value) {
  *result = value;
  return cudaSuccess;
}

// Gives a stream, an event or a library's object an address of its own, which points to nothing.
template <typename Handle>
Handle NewHandle() {
  return reinterpret_cast<Handle>(new char);
}

}  // namespace lockstep::dry

#endif  // LOCKSTEP_TESTING_DRY_CUDA_DEVICES_H_
