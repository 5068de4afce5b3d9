// Makes the simulated GPUs known to LibTorch, and to Lockstep.

#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <deque>

#include "distributed/gpus/gpus.h"
#include "testing/simulated_gpus/census.h"
#include "testing/simulated_gpus/collectives.h"
#include "testing/simulated_gpus/devices.h"
#include "testing/simulated_gpus/generator.h"
#include "testing/simulated_gpus/graphs.h"
#include "testing/simulated_gpus/memory.h"

namespace lockstep::simulated {
namespace {

struct Event {
  Moment moment;
  bool timed;
};

struct Guard final : c10::impl::DeviceGuardImplInterface {
  static Event& EventAt(void* event) { return *static_cast<Event*>(event); }

  c10::DeviceType type() const override { return c10::kCUDA; }
  c10::DeviceIndex deviceCount() const noexcept override { return DeviceCount(); }
  c10::Device getDevice() const override { return CurrentDevice(); }
  void setDevice(c10::Device device) const override { SetCurrentDevice(device); }
  void uncheckedSetDevice(c10::Device device) const noexcept override { SetCurrentDevice(device); }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device previous = CurrentDevice();
    SetCurrentDevice(device);
    return previous;
  }
  void synchronizeDevice(c10::DeviceIndex index) const override {
    RefuseInGraph("synchronizing a device");
    Count(kWait, "synchronizing a device");
    AllStreams().WaitOnHostForDevice(index);
  }

  c10::Stream getStream(c10::Device device) const override { return CurrentStream(device); }
  c10::Stream getDefaultStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::DEFAULT, CurrentStream(device).device());
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool /*urgent*/) const override {
    // As in LibTorch, a pool hands out its few streams in turn.
    constexpr size_t kPoolSize = 4;
    static std::mutex mutex;
    static auto* const pools = new std::map<c10::DeviceIndex, std::deque<c10::Stream>>;
    const std::lock_guard lock(mutex);
    std::deque<c10::Stream>& pool = (*pools)[device.index()];
    pool.push_back(pool.size() < kPoolSize ? NewStream(device) : pool.front());
    if (pool.size() > kPoolSize) pool.pop_front();
    return pool.back();
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    const c10::Stream previous = CurrentStream(stream.device());
    SetCurrentStream(stream);
    return previous;
  }
  void synchronizeStream(const c10::Stream& stream) const override {
    Synchronize(stream, "synchronizing a stream");
  }
  void recordDataPtrOnStream(const c10::DataPtr& memory, const c10::Stream& stream) const override {
    RecordStream(memory, stream);
  }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex /*index*/,
              c10::EventFlag flag) const override {
    UseDevice(stream.device());
    if (*event == nullptr) *event = new Event;
    EventAt(*event) = {AllStreams().Record(IdOf(stream)), flag == c10::EventFlag::BACKEND_DEFAULT};
  }
  void block(void* event, const c10::Stream& stream) const override {
    UseDevice(stream.device());
    if (event != nullptr) AllStreams().Wait(IdOf(stream), EventAt(event).moment);
  }
  bool queryEvent(void* event) const override {
    return event == nullptr || AllStreams().IsDone(EventAt(event).moment);
  }
  void synchronizeEvent(void* event) const override {
    RefuseInGraph("synchronizing an event");
    Count(kWait, "synchronizing an event");
    if (event != nullptr) AllStreams().WaitOnHost(EventAt(event).moment);
  }
  double elapsedTime(void* start, void* end, c10::DeviceIndex /*index*/) const override {
    TORCH_CHECK(EventAt(start).timed && EventAt(end).timed, "CUDA error: invalid resource handle");
    TORCH_CHECK(queryEvent(start) && queryEvent(end), "CUDA error: device not ready");
    return 1e3 * (EventAt(end).moment.seconds - EventAt(start).moment.seconds);
  }
  void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override {
    delete static_cast<Event*>(event);
  }
};
C10_REGISTER_GUARD_IMPL(CUDA, Guard);

class SimulatedGpus final : public Gpus {
 public:
  bool built_in() const override { return true; }
  int Count() override { return DeviceCount(); }
  void Select(int index) override {
    SetCurrentDevice({c10::kCUDA, static_cast<c10::DeviceIndex>(index)});
    UseDevice(CurrentDevice());
    at::globalContext().lazyInitDevice(c10::kCUDA);
  }
  bool HasContext(int index) override { return simulated::HasContext(index); }
  std::string Identity(int index) override { return std::to_string(index); }
  std::string Name(int /*index*/) override { return "a simulated GPU"; }
  int ComputeCapability(int /*index*/) override { return 9; }
  int64_t PeakBytes(int index) override { return simulated::PeakBytes(index); }
  void ResetPeakBytes(int index) override { simulated::ResetPeakBytes(index); }
  std::unique_ptr<GraphPool> MakeGraphPool() override { return simulated::MakeGraphPool(); }
  c10::intrusive_ptr<c10d::Backend> MakeNccl(const c10::intrusive_ptr<c10d::Store>& store,
                                             const Topology& topology,
                                             std::chrono::milliseconds timeout) override {
    return simulated::MakeNccl(store, topology, timeout);
  }
};

}  // namespace
}  // namespace lockstep::simulated

lockstep::Gpus& lockstep::SystemGpus() {
  static simulated::SimulatedGpus gpus;
  return gpus;
}

namespace at {
namespace {

namespace simulated = lockstep::simulated;

// LibTorch looks it up by this name.
struct CUDAHooks final : CUDAHooksInterface {
  explicit CUDAHooks(CUDAHooksArgs /*arguments*/) {}

  void init() const override {}
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return hasCUDA(); }
  bool hasCUDA() const override { return simulated::DeviceCount() > 0; }
  int getNumGPUs() const override { return simulated::DeviceCount(); }
  DeviceIndex deviceCount() const override { return simulated::DeviceCount(); }
  DeviceIndex getCurrentDevice() const override { return simulated::CurrentDevice().index(); }
  bool hasPrimaryContext(DeviceIndex index) const override { return simulated::HasContext(index); }
  const Generator& getDefaultGenerator(DeviceIndex index) const override {
    return simulated::DefaultGenerator({kCUDA, index});
  }
  Allocator* getPinnedMemoryAllocator() const override { return &simulated::PinnedAllocator(); }
  bool isPinnedPtr(const void* block) const override { return simulated::IsPinned(block); }
};

}  // namespace

REGISTER_CUDA_HOOKS(CUDAHooks);

}  // namespace at
