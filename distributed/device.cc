#include "distributed/device.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/gpus.h"

namespace lockstep {

int VisibleGpus() { return SystemGpus().Count(); }

c10::Device ChooseDevice(const LaunchPlan& plan, const Topology& topology) {
  if (plan.gpus == 0) return c10::kCPU;
  if (!plan.gpu && topology.local_rank == 0 && topology.local_size < plan.gpus) {
    LogWarning(absl::StrCat(plan.gpus - topology.local_size, " of this node's GPUs are left idle"));
  }
  const int index = plan.gpu.value_or(topology.local_rank % plan.gpus);
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

void RequireOwnGpus(const std::vector<std::string>& identities) {
  std::map<std::string, size_t> users;
  for (size_t rank = 0; rank < identities.size(); ++rank) {
    const auto [user, is_first] = users.emplace(identities[rank], rank);
    if (is_first) continue;
    throw InputError("ranks ", user->second, " and ", rank,
                     " would share a GPU, which NCCL cannot do; "
                     "start one rank for each GPU, or use --dist_backend=gloo");
  }
}

void RefuseToIgnoreGpus(bool cuda_build, const Environment& environment,
                        const std::filesystem::path& devices) {
  if (environment.contains("CUDA_VISIBLE_DEVICES")) {
    const std::string_view visible = Variable(environment, "CUDA_VISIBLE_DEVICES");
    if (visible.empty() || visible.starts_with('-') || visible == "NoDevFiles") return;
  }
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(devices, no_folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with("nvidia") || !absl::ascii_isdigit(name[6])) continue;
    throw InputError(
        "this machine has an NVIDIA GPU, but ",
        cuda_build ? "CUDA finds none that it can use. Check nvidia-smi and CUDA_VISIBLE_DEVICES; "
                     "a driver before version 580 needs a build with --config=cuda12"
                   : "this build has no CUDA. Build with `tools/bazel run --config=cuda ...`",
        ". To train on the CPU, give --device=cpu");
  }
}

}  // namespace lockstep
