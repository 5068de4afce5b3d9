// Copies tensors to a device without making the host wait for it.

#ifndef LOCKSTEP_DISTRIBUTED_GPUS_UPLOAD_H_
#define LOCKSTEP_DISTRIBUTED_GPUS_UPLOAD_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

namespace lockstep {

// Returns uninitialised host memory, which is pinned if `device` is a GPU.
at::Tensor StagingBytes(int64_t count, c10::Device device);

// For a GPU, the copy runs on a side stream, beside the work that is already queued, and work that
// is queued afterwards waits for it. For the CPU, the result is `host` itself.
at::Tensor Upload(const at::Tensor& host, c10::Device device);
at::Tensor Upload(const std::vector<int64_t>& values, c10::Device device);

// Uploads several lists in one copy, and returns a tensor for each.
std::vector<at::Tensor> UploadTogether(const std::vector<std::vector<int64_t>>& lists,
                                       c10::Device device);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_GPUS_UPLOAD_H_
