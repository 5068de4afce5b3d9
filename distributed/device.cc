#include "distributed/device.h"

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/cuda.h>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"

namespace lockstep {

int VisibleGpus() { return static_cast<int>(torch::cuda::device_count()); }

c10::Device ChooseDevice(const LaunchPlan& plan, const Topology& topology) {
  if (plan.gpus == 0) return c10::kCPU;
  // Separately started ranks that see one GPU each were most likely given different ones.
  const bool own_gpu = plan.local_ranks == 1 && (plan.gpu || plan.gpus == 1);
  const int usable = plan.gpu ? 1 : plan.gpus;
  if (plan.backend == Backend::kNccl && !own_gpu && topology.local_size > usable) {
    throw InputError(topology.local_size, " ranks would share ", usable,
                     " GPUs, which NCCL cannot do; start fewer ranks or use --dist_backend=gloo");
  }
  if (!plan.gpu && topology.local_rank == 0 && topology.local_size < plan.gpus) {
    LogWarning(absl::StrCat(plan.gpus - topology.local_size, " of this node's GPUs are left idle"));
  }
  const int index = plan.gpu.value_or(topology.local_rank % plan.gpus);
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

void SelectDevice(c10::Device device) {
  if (!device.is_cpu()) c10::impl::getDeviceGuardImpl(device.type())->setDevice(device);
}

}  // namespace lockstep
