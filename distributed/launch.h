// Starts the ranks of a plan: it spawns them, runs the rendezvous, and sets up devices and groups.
//
//   int main(int argc, char** argv) {
//     return ReportFailures([&] {
//       const LaunchPlan plan = PlanLaunch({.world_size = 2}, CurrentEnvironment(), VisibleGpus());
//       return Launch(plan, {.arguments = {argv, argv + argc}}, [](const Rank& rank) { ... });
//     });
//   }

#ifndef LOCKSTEP_DISTRIBUTED_LAUNCH_H_
#define LOCKSTEP_DISTRIBUTED_LAUNCH_H_

#include <c10/core/Device.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "distributed/base/topology.h"
#include "distributed/faults/watchdog.h"
#include "distributed/gpus/gpus.h"
#include "distributed/launch_plan.h"
#include "distributed/meeting/shared_config.h"
#include "distributed/process_group.h"

namespace lockstep {

struct Rank {
  Topology topology;
  c10::Device device;
  ProcessGroup& group;
  Watchdog& watchdog;
  Gpus& gpus;
  // Selects `device`. Every thread that the rank starts must call it first.
  std::function<void()> on_thread_start;
};

struct RankOptions {
  // This is the program's argv. Spawned ranks run it again, and must reach the same Launch call.
  std::vector<std::string> arguments;
  // Lets ranks be forked where that is safe. The caller must not have computed with LibTorch yet.
  bool may_fork = false;
  // Each rank gets this many compute threads. By default, a node's ranks divide its usable cores.
  std::optional<int> threads;
  std::chrono::milliseconds join_timeout = std::chrono::minutes(30);
  Deadlines deadlines;
  SharedConfig terms;         // All ranks must agree on this, as on the versions and the back end.
  std::string memory_advice;  // This hint is added to an out-of-memory error.
  Gpus* gpus = &SystemGpus();
  std::string cuda_error_advice;  // This hint is added to a CUDA error.
  int cores_per_gpu = 2;          // A GPU rank that is pinned to fewer gets a warning.
};

// Runs `body` on each of the plan's local ranks, in this process if there is just one, and returns
// the exit code. If `body` throws on any rank, or the watchdog finds a fault, every rank's process
// ends at once, because neither Gloo nor NCCL can be relied on to cancel a collective.
int Launch(const LaunchPlan& plan, const RankOptions& options,
           const std::function<int(const Rank&)>& body);

// Call this in `body`. A stop signal then does not end the rank, but shows in PendingStopSignal().
void CatchStopSignals();

// Returns true if Launch started this process, so its parent already ran the code before Launch.
bool IsSpawnedRank();

// Returns body(). If that throws, logs the error and returns 2 for an InputError, or otherwise 1.
int ReportFailures(const std::function<int()>& body);
// This overload adds a hint to CUDA errors.
int ReportFailures(const std::function<int()>& body, const std::string& cuda_error_advice);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_LAUNCH_H_
