#include "testing/simulated_gpus/devices.h"

#include <array>
#include <atomic>

#include "distributed/base/environment.h"
#include "testing/simulated_gpus/census.h"
#include "testing/simulated_gpus/graphs.h"

namespace lockstep::simulated {
namespace {

constexpr int kMaxGpus = 16;

std::array<std::atomic<bool>, kMaxGpus> contexts;
thread_local c10::DeviceIndex current_device = 0;
thread_local std::array<c10::StreamId, kMaxGpus> current_streams{};

c10::DeviceIndex IndexOf(c10::Device device) {
  const c10::DeviceIndex index = device.has_index() ? device.index() : current_device;
  TORCH_CHECK(index < DeviceCount(), "CUDA error: invalid device ordinal");
  return index;
}

}  // namespace

int DeviceCount() {
  static const int count =
      std::min(IntegerVariable(CurrentEnvironment(), "SIMULATED_GPUS").value_or(1), kMaxGpus);
  return count;
}

c10::Device CurrentDevice() { return {c10::kCUDA, current_device}; }

void SetCurrentDevice(c10::Device device) { current_device = IndexOf(device); }

c10::Stream CurrentStream(c10::Device device) {
  const c10::DeviceIndex index = IndexOf(device);
  return c10::Stream(c10::Stream::UNSAFE, {c10::kCUDA, index}, current_streams[index]);
}

void SetCurrentStream(const c10::Stream& stream) {
  current_streams[IndexOf(stream.device())] = stream.id();
}

c10::Stream NewStream(c10::Device device) {
  static std::atomic<c10::StreamId> made = 0;
  UseDevice(device);
  return c10::Stream(c10::Stream::UNSAFE, {c10::kCUDA, IndexOf(device)}, ++made);
}

void UseDevice(c10::Device device) {
  const c10::DeviceIndex index = IndexOf(device);
  if (!contexts[index].exchange(true)) Count(kContext, std::to_string(index));
}

bool HasContext(int index) { return contexts.at(index); }

Streams& AllStreams() {
  static auto* const streams = new Streams;  // Tensors may outlive any static object.
  return *streams;
}

void Synchronize(const c10::Stream& stream, std::string_view cause) {
  UseDevice(stream.device());
  RefuseInGraph(cause);
  Count(kWait, cause);
  AllStreams().WaitOnHost(AllStreams().Record(IdOf(stream)));
}

}  // namespace lockstep::simulated
