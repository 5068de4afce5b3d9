// cuDNN's convolutions, attention and batch norm. The numbers are those of cudnn_graph.h, which the
// pinned environment lacks.

#include <cstdint>

#include "testing/dry_cuda/library_handle.h"

namespace lockstep::dry {
namespace {

constexpr int kInt64Type = 3, kInt32Type = 23, kDescriptorType = 15;
constexpr int kHeuristicResults = 202, kEngineOfConfig = 300;
constexpr int kFirstConvolution = 10, kLastConvolution = 12;

// A graph of operations, and each descriptor that is made from one, is a convolution if any of its
// parts is. LibTorch's only other graphs are attention.
struct Descriptor {
  bool is_convolution = false;
};

}  // namespace

extern "C" {

int cudnnCreate(LibraryHandle** handle) { return Give(handle, new LibraryHandle); }
int cudnnSetStream(LibraryHandle* handle, cudaStream_t stream) {
  return Give(&handle->stream, stream);
}
int cudnnGetStream(LibraryHandle* handle, cudaStream_t* stream) {
  return Give(stream, handle->stream);
}

int cudnnBackendCreateDescriptor(int type, Descriptor** descriptor) {
  return Give(descriptor, new Descriptor{type >= kFirstConvolution && type <= kLastConvolution});
}

int cudnnBackendDestroyDescriptor(Descriptor* descriptor) {
  delete descriptor;
  return 0;
}

int cudnnBackendSetAttribute(Descriptor* descriptor, int /*name*/, int type, int64_t count,
                             const Descriptor* const* values) {
  for (int64_t i = 0; type == kDescriptorType && i < count; ++i)
    descriptor->is_convolution |= values[i]->is_convolution;
  return 0;
}

// Every graph has one engine, which has no notes, no knobs, no workspace and no shared memory.
int cudnnBackendGetAttribute(const Descriptor* descriptor, int name, int type, int64_t wanted,
                             int64_t* count, void* values) {
  const bool is_engine = name == kHeuristicResults || name == kEngineOfConfig;
  if (count != nullptr) *count = type == kInt64Type || type == kInt32Type || is_engine ? 1 : 0;
  if (wanted == 0 || values == nullptr) return 0;
  if (type == kInt64Type) *static_cast<int64_t*>(values) = 0;
  if (type == kInt32Type) *static_cast<int32_t*>(values) = 0;
  if (is_engine) **static_cast<Descriptor**>(values) = *descriptor;
  return 0;
}

int cudnnBackendExecute(LibraryHandle* handle, const Descriptor* plan) {
  return LaunchInLibrary(handle->stream,
                         plan->is_convolution ? "cuDNN's convolution" : "cuDNN's attention",
                         kCudnnExecutionFailed);
}

LOCKSTEP_DRY_SUCCEEDS(cudnnBackendFinalize)
LOCKSTEP_DRY_LAUNCHES(cudnnBatchNormalizationForwardTrainingEx, kCudnnExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cudnnBatchNormalizationBackwardEx, kCudnnExecutionFailed)
LOCKSTEP_DRY_LAUNCHES(cudnnBatchNormalizationForwardInference, kCudnnExecutionFailed)

int cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(Unused, int /*mode*/, int /*fusion*/,
                                                             Unused, Unused, Unused, Unused, Unused,
                                                             size_t* bytes) {
  return Give(bytes, 0);
}
int cudnnGetBatchNormalizationBackwardExWorkspaceSize(Unused, int /*mode*/, int /*fusion*/, Unused,
                                                      Unused, Unused, Unused, Unused, Unused,
                                                      Unused, size_t* bytes) {
  return Give(bytes, 0);
}
int cudnnGetBatchNormalizationTrainingExReserveSpaceSize(Unused, int /*mode*/, int /*fusion*/,
                                                         Unused, Unused, size_t* bytes) {
  return Give(bytes, 0);
}

}  // extern "C"
}  // namespace lockstep::dry
