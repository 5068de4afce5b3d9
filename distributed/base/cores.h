#ifndef LOCKSTEP_DISTRIBUTED_BASE_CORES_H_
#define LOCKSTEP_DISTRIBUTED_BASE_CORES_H_

#include <filesystem>
#include <optional>
#include <string>

namespace lockstep {

// The cores this process may use: its affinity mask, capped by a container's CPU quota.
int UsableCores();

// Equal in two processes on one machine if they may run on the same cores.
std::string AffinityText();

// The CPU quota of the cgroup (version 1 or 2) mounted at `root`, in cores, rounded up.
std::optional<int> CpuQuota(const std::filesystem::path& root);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_CORES_H_
