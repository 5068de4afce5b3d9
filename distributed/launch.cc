#include "distributed/launch.h"

#include <ATen/Parallel.h>

#include <cstdio>
#include <cstdlib>

#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/device.h"
#include "distributed/listener.h"
#include "distributed/rendezvous.h"
#include "distributed/spawn.h"

namespace lockstep {
namespace {

int ReportCurrentException() {
  const auto report = [](int exit_code, std::string_view message) {
    if (const auto spawned = SpawnedRank::FromEnvironment()) {
      spawned->ReportFailure(exit_code, message);
    } else {
      LogError(message);
    }
    return exit_code;
  };
  try {
    throw;
  } catch (const InputError& error) {
    return report(2, error.what());
  } catch (const c10::Error& error) {
    return report(1, error.what_without_backtrace());
  } catch (const std::exception& error) {
    return report(1, error.what());
  }
}

int RunRank(const LaunchPlan& plan, const RankOptions& options, int rank, Listener listener,
            const std::function<int(const Rank&)>& body) {
  SetLogRank(rank, plan.world_size);
  Endpoint endpoint = plan.endpoint;
  if (listener.port != 0) endpoint.port = listener.port;
  const Meeting meeting =
      Rendezvous(endpoint, rank, plan.world_size, std::move(listener.socket), options.join_timeout);

  // Two nodes may have one host name, or be tried out on one machine, whose cores they then share.
  const Topology topology = plan.ranks_per_node
                                ? TopologyOf(rank, plan.world_size, *plan.ranks_per_node)
                                : meeting.topology;
  const c10::Device device = ChooseDevice(plan, topology);
  SelectDevice(device);
  at::set_num_threads(
      options.threads.value_or(std::max(1, UsableCores() / meeting.topology.local_size)));

  ProcessGroup group(meeting, plan.backend, options.collective_timeout);
  try {
    const int exit_code = body({topology, device, group});
    group.Barrier();  // Nobody hangs up on a peer that is still busy, nor takes the store away.
    return exit_code;
  } catch (const std::exception&) {
    // Reported while still connected, so that the cause comes before the peers' complaints.
    const int exit_code = ReportCurrentException();
    std::fflush(nullptr);
    std::_Exit(exit_code);
  }
}

}  // namespace

int Launch(const LaunchPlan& plan, const RankOptions& options,
           const std::function<int(const Rank&)>& body) {
  if (const auto spawned = SpawnedRank::FromEnvironment()) {
    return RunRank(plan, options, spawned->rank,
                   {FileDescriptor(spawned->listener_fd), spawned->store_port}, body);
  }
  Listener listener;
  if (plan.first_rank == 0 && plan.endpoint.file.empty()) listener = Listen(plan.endpoint);
  for (const std::string& warning : plan.warnings) LogWarning(warning);
  LogProgress("=> launching " + plan.ToString());
  if (plan.local_ranks == 1) {
    return RunRank(plan, options, plan.first_rank, std::move(listener), body);
  }
  return SpawnRanks(
      {.arguments = options.arguments, .first_rank = plan.first_rank, .count = plan.local_ranks},
      std::move(listener));
}

bool IsSpawnedRank() { return SpawnedRank::FromEnvironment().has_value(); }

int ReportFailures(const std::function<int()>& body) {
  try {
    return body();
  } catch (const std::exception&) {
    return ReportCurrentException();
  }
}

}  // namespace lockstep
