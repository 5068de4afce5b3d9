#include "testing/simulated_gpus/generator.h"

#include <ATen/CPUGeneratorImpl.h>

#include <vector>

#include "testing/simulated_gpus/devices.h"
#include "testing/simulated_gpus/graphs.h"

namespace lockstep::simulated {
namespace {

constexpr uint64_t kSeedMask = 0x9e3779b9;

class GpuGenerator final : public c10::GeneratorImpl {
 public:
  GpuGenerator(c10::Device device, at::Generator host)
      : GeneratorImpl(device, c10::DispatchKeySet(c10::DispatchKey::CUDA)),
        host_(std::move(host)) {}

  const at::Generator& host() const { return host_; }

  void set_current_seed(uint64_t seed) override {
    RefuseInGraph("seeding a generator");
    host_.set_current_seed(seed ^ kSeedMask);
  }
  uint64_t current_seed() const override { return host_.current_seed() ^ kSeedMask; }
  uint64_t seed() override { return host_.seed() ^ kSeedMask; }
  void set_offset(uint64_t offset) override { host_.set_offset(offset); }
  uint64_t get_offset() const override { return host_.get_offset(); }
  void set_state(const c10::TensorImpl& state) override {
    RefuseInGraph("setting a generator's state");
    host_.unsafeGetGeneratorImpl()->set_state(state);
  }
  c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    return host_.unsafeGetGeneratorImpl()->get_state();
  }

 private:
  GpuGenerator* clone_impl() const override { return new GpuGenerator(device_, host_.clone()); }

  at::Generator host_;
};

}  // namespace

const at::Generator& DefaultGenerator(c10::Device device) {
  static const auto* const generators = [] {
    auto* const all = new std::vector<at::Generator>;
    for (int index = 0; index < DeviceCount(); ++index) {
      all->push_back(at::make_generator<GpuGenerator>(c10::Device(c10::kCUDA, index),
                                                      at::detail::createCPUGenerator(kSeedMask)));
    }
    return all;
  }();
  return generators->at((device.has_index() ? device : CurrentDevice()).index());
}

at::Generator OnHost(const at::Generator& generator) {
  TORCH_CHECK(generator.device().is_cuda(), "a GPU operator was given the CPU's generator");
  return generator.get<GpuGenerator>()->host();
}

}  // namespace lockstep::simulated
