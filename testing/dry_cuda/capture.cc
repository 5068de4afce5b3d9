#include "testing/dry_cuda/capture.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <memory>
#include <ranges>
#include <thread>
#include <utility>

#include "testing/dry_cuda/census.h"
#include "testing/dry_cuda/devices.h"
#include "testing/dry_cuda/memory.h"

namespace lockstep::dry {
namespace {

// For each stream of a capture, how many of its launches come before some point.
using Progress = std::map<cudaStream_t, size_t>;

struct Capture {
  unsigned long long id;  // CUDA's own type.
  cudaStream_t origin;
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::map<cudaStream_t, Progress> progress;  // It has each stream that has joined.
  bool is_invalid = false;
  bool has_ended = false;
};

struct Event {
  bool is_recorded = false;
  std::shared_ptr<Capture> capture;  // It is set if the last record was in one.
  Progress progress;
};

struct Graph {
  size_t nodes = 0;
};

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

std::map<cudaStream_t, std::shared_ptr<Capture>>& Captures() {
  static auto& captures = *new std::map<cudaStream_t, std::shared_ptr<Capture>>;
  return captures;
}

std::shared_ptr<Capture> CaptureOf(cudaStream_t stream) {
  const auto found = Captures().find(stream);
  return found == Captures().end() ? nullptr : found->second;
}

Event& EventAt(cudaEvent_t event) { return *reinterpret_cast<Event*>(event); }

cudaError_t Invalidate(Capture& capture, cudaError_t error, std::string_view call) {
  std::fprintf(stderr, "dry CUDA: %.*s breaks a capture, with error %d\n",
               static_cast<int>(call.size()), call.data(), error);
  capture.is_invalid = true;
  return Fail(error);
}

cudaError_t Query(cudaStream_t stream, std::string_view call) {
  const auto lock = Lock();
  const cudaError_t error = CheckNotCapturing(stream, call);
  return error != cudaSuccess ? error : CheckUnsafeCall(call);
}

cudaError_t Query(cudaEvent_t event, std::string_view call) {
  const auto lock = Lock();
  Capture* const capture = EventAt(event).capture.get();
  return capture != nullptr ? Invalidate(*capture, cudaErrorCapturedEvent, call)
                            : CheckUnsafeCall(call);
}

template <typename Handle>
cudaError_t Synchronize(Handle handle, std::string_view call) {
  const auto lock = Lock();
  CountWait();
  return Query(handle, call);
}

}  // namespace

cudaError_t Enqueue(cudaStream_t stream, std::string_view name) {
  const auto lock = Lock();
  UseDevice();
  const std::shared_ptr<Capture> capture = CaptureOf(stream);
  CountLaunch(name, capture != nullptr);
  if (capture) {
    ++capture->progress[stream][stream];
    return capture->is_invalid ? Fail(cudaErrorStreamCaptureInvalidated) : cudaSuccess;
  }
  // CUDA forbids this only on the legacy stream. On any other it runs once, and no replay has it.
  for (const auto& other : std::views::values(Captures())) {
    if (other->thread == std::this_thread::get_id())
      return Invalidate(*other, cudaErrorStreamCaptureImplicit, name);
  }
  return cudaSuccess;
}

cudaError_t CheckUnsafeCall(std::string_view call) {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return cudaSuccess;
  for (const auto& capture : std::views::values(Captures())) {
    const bool forbids = capture->thread == std::this_thread::get_id()
                             ? capture->mode != cudaStreamCaptureModeRelaxed
                             : capture->mode == cudaStreamCaptureModeGlobal &&
                                   thread_mode == cudaStreamCaptureModeGlobal;
    if (forbids) return Invalidate(*capture, cudaErrorStreamCaptureUnsupported, call);
  }
  return cudaSuccess;
}

cudaError_t CheckNotCapturing(cudaStream_t stream, std::string_view call) {
  const std::shared_ptr<Capture> capture = CaptureOf(stream);
  return capture ? Invalidate(*capture, cudaErrorStreamCaptureUnsupported, call) : cudaSuccess;
}

extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/,
                                         int /*priority*/) {
  return Give(stream, NewHandle<cudaStream_t>());
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return Give(stream, NewHandle<cudaStream_t>());
}
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return Query(stream, __func__); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return Synchronize(stream, __func__); }

cudaError_t cudaDeviceSynchronize() {
  const auto lock = Lock();
  return Synchronize(Captures().empty() ? nullptr : Captures().begin()->first, __func__);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  UseDevice();
  return Give(event, reinterpret_cast<cudaEvent_t>(new Event));
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return Query(event, __func__); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return Synchronize(event, __func__); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const auto lock = Lock();
  delete &EventAt(event);
  return cudaSuccess;
}

// Every interval is equally long, so no timing prefers one kernel to another.
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  const auto lock = Lock();
  if (EventAt(start).capture || EventAt(end).capture) return Fail(cudaErrorCapturedEvent);
  return Give(ms, 1e-3F);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto lock = Lock();
  const std::shared_ptr<Capture> capture = CaptureOf(stream);
  EventAt(event) = {true, capture, capture ? capture->progress[stream] : Progress()};
  return cudaSuccess;
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned /*flags*/) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const auto lock = Lock();
  const auto& [is_recorded, theirs, progress] = EventAt(event);
  const std::shared_ptr<Capture> ours = CaptureOf(stream);
  if (!theirs) {
    return ours && is_recorded ? Invalidate(*ours, cudaErrorStreamCaptureIsolation, __func__)
                               : cudaSuccess;
  }
  if (theirs->has_ended) return Fail(cudaErrorCapturedEvent);
  if (ours && ours != theirs) return Invalidate(*ours, cudaErrorStreamCaptureMerge, __func__);
  if (stream == nullptr) return Invalidate(*theirs, cudaErrorStreamCaptureImplicit, __func__);

  Captures()[stream] = theirs;
  Progress& known = theirs->progress[stream];
  for (const auto& [other, launches] : progress) known[other] = std::max(known[other], launches);
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, thread_mode);
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  const auto lock = Lock();
  if (stream == nullptr || stream == cudaStreamLegacy)
    return Fail(cudaErrorStreamCaptureUnsupported);
  if (CaptureOf(stream)) return Fail(cudaErrorIllegalState);
  static unsigned long long captures = 0;
  Captures()[stream] = std::make_shared<Capture>(Capture{++captures, stream, mode});
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const auto lock = Lock();
  *graph = nullptr;
  const std::shared_ptr<Capture> capture = CaptureOf(stream);
  if (!capture) return Fail(cudaErrorIllegalState);
  if (stream != capture->origin)
    return Invalidate(*capture, cudaErrorStreamCaptureUnmatched, __func__);
  if (capture->mode != cudaStreamCaptureModeRelaxed &&
      capture->thread != std::this_thread::get_id())
    return Invalidate(*capture, cudaErrorStreamCaptureWrongThread, __func__);

  capture->has_ended = true;
  std::erase_if(Captures(), [&](const auto& entry) { return entry.second == capture; });
  if (capture->is_invalid) return Fail(cudaErrorStreamCaptureInvalidated);
  Progress joined = capture->progress[stream];
  size_t nodes = 0;
  for (auto& [each, progress] : capture->progress) {
    if (joined[each] < progress[each])
      return Invalidate(*capture, cudaErrorStreamCaptureUnjoined, __func__);
    nodes += progress[each];
  }
  return Give(graph, reinterpret_cast<cudaGraph_t>(new Graph{nodes}));
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus* captureStatus_out,
                                     unsigned long long* id, cudaGraph_t* /*graph*/,
                                     const cudaGraphNode_t** /*dependencies*/,
                                     const cudaGraphEdgeData** /*edges*/, size_t* /*count*/) {
  const auto lock = Lock();
  const std::shared_ptr<Capture> capture = CaptureOf(stream);
  if (!capture) return Give(captureStatus_out, cudaStreamCaptureStatusNone);
  if (id != nullptr) *id = capture->id;
  return Give(captureStatus_out, capture->is_invalid ? cudaStreamCaptureStatusInvalidated
                                                     : cudaStreamCaptureStatusActive);
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* /*nodes*/, size_t* numNodes) {
  return Give(numNodes, reinterpret_cast<Graph*>(graph)->nodes);
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete reinterpret_cast<Graph*>(graph);
  return cudaSuccess;
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t /*graph*/,
                                          unsigned long long /*flags*/) {
  return Give(pGraphExec, NewHandle<cudaGraphExec_t>());
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t /*executable*/) { return cudaSuccess; }

cudaError_t cudaGraphLaunch(cudaGraphExec_t /*executable*/, cudaStream_t stream) {
  const auto lock = Lock();
  ForgetUploads();
  const cudaError_t error = CheckNotCapturing(stream, __func__);
  return error != cudaSuccess ? error : Enqueue(stream, __func__);
}

}  // extern "C"
}  // namespace lockstep::dry
