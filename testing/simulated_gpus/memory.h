// The memory of simulated GPUs. It is the host's, but behind addresses that crash when the host
// reads them, and it starts full of NaNs.

#ifndef LOCKSTEP_TESTING_SIMULATED_GPUS_MEMORY_H_
#define LOCKSTEP_TESTING_SIMULATED_GPUS_MEMORY_H_

#include <ATen/core/Tensor.h>
#include <c10/core/Allocator.h>
#include <c10/core/Stream.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace lockstep::simulated {

// Allocates on the current device, for its current stream.
c10::Allocator& DeviceAllocator();
int64_t PeakBytes(int index);
void ResetPeakBytes(int index);

c10::Allocator& PinnedAllocator();
bool IsPinned(const void* block);

// A CPU tensor on a GPU tensor's memory.
at::Tensor OnHost(const at::Tensor& tensor);
// All of the storage that a GPU tensor is in.
std::span<std::byte> BytesOnHost(const at::Tensor& tensor);
bool WasAllocatedInCapture(const at::Tensor& tensor);
// A copy of a CPU tensor, with its strides, that the latest launch on `device` has written.
at::Tensor OnDevice(const at::Tensor& host, c10::Device device);

// Notes that the latest launch on `stream` uses a GPU tensor's whole storage, and throws if that
// races with another stream. `user` is for the message.
void NoteUse(const at::Tensor& tensor, const c10::Stream& stream, bool writes,
             std::string_view user);

// Tensor::record_stream. Without it, LibTorch's allocator hands a freed block straight back to the
// stream that it was allocated for. Freeing one that another stream may still use is therefore a
// fault, which the next NoteUse throws.
void RecordStream(const c10::DataPtr& memory, const c10::Stream& stream);

}  // namespace lockstep::simulated

#endif  // LOCKSTEP_TESTING_SIMULATED_GPUS_MEMORY_H_
