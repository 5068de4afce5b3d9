// Streams, events and graphs. No work is ever pending, so all that they do is enforce the rules of
// stream capture in CUDA's programming guide and runtime reference.

#ifndef LOCKSTEP_TESTING_DRY_CUDA_CAPTURE_H_
#define LOCKSTEP_TESTING_DRY_CUDA_CAPTURE_H_

#include <cuda_runtime_api.h>

#include <string_view>

namespace lockstep::dry {

// Queues a launch, or adds it to the stream's capture.
cudaError_t Enqueue(cudaStream_t stream, std::string_view name);

// Fails if the calling thread's capture mode forbids calls such as cudaMalloc just now.
cudaError_t CheckUnsafeCall(std::string_view call);

// Fails if the stream is being captured.
cudaError_t CheckNotCapturing(cudaStream_t stream, std::string_view call);

}  // namespace lockstep::dry

#endif  // LOCKSTEP_TESTING_DRY_CUDA_CAPTURE_H_
