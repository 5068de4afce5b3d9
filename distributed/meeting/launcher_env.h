// Recognises the launcher that started this process, by the variables that it sets.

#ifndef LOCKSTEP_DISTRIBUTED_MEETING_LAUNCHER_ENV_H_
#define LOCKSTEP_DISTRIBUTED_MEETING_LAUNCHER_ENV_H_

#include <optional>
#include <string>

#include "distributed/meeting/endpoint.h"

namespace lockstep {

struct Launcher {
  std::string name;
  int task = 0;
  int tasks = 1;
  bool shares_nodes = false;  // Some node runs several tasks.
  bool one_node = false;
  // This is false for Kubeflow, whose variables users also set by hand. Flags may then override it.
  bool certain = true;
  int ranks_per_task = 1;  // Kubeflow may leave it to the program to start a pod's ranks.
  // MASTER_ADDR and MASTER_PORT override this default. The host is empty if it is not known.
  Endpoint endpoint{.host = "", .port = kDefaultPort};

  // Throws InputError if there is no way to tell where task 0 runs.
  Endpoint MeetingPoint(const Environment& environment) const;
};

// Tries torchrun, mpirun, srun and Kubeflow in that order, which finds the innermost of nested
// launchers. Returns nullopt if the launcher started only one rank.
std::optional<Launcher> DetectLauncher(const Environment& environment);

// Returns true if torchrun or mpirun started this process, even as its only task.
bool IsLaunchersChild(const Environment& environment);

// Whether torchrun's agent serves the store at `endpoint`.
bool AgentServes(const Endpoint& endpoint, const Environment& environment);

// Takes a SLURM host list: "gpu[07-09,12]-ib,login" gives "gpu07-ib".
std::string FirstHost(std::string_view list);

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_MEETING_LAUNCHER_ENV_H_
