#include "distributed/launch.h"

#include <ATen/Parallel.h>
#include <c10/util/env.h>
#include <torch/version.h>
#include <unistd.h>

#include "distributed/base/activity.h"
#include "distributed/base/cores.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/process_limits.h"
#include "distributed/base/signals.h"
#include "distributed/base/version.h"
#include "distributed/device.h"
#include "distributed/gpus/advice.h"
#include "distributed/gpus/nccl_defaults.h"
#include "distributed/meeting/endpoint.h"
#include "distributed/meeting/network.h"
#include "distributed/meeting/rendezvous.h"
#include "distributed/meeting/spawn.h"

namespace lockstep {
namespace {

Failure CurrentFailure(const Advice& advice = {}) {
  try {
    throw;
  } catch (const InputError& error) {
    return {2, error.what()};
  } catch (const c10::Error& error) {
    return {1, WithAdvice(error.what_without_backtrace(), advice)};
  } catch (const std::exception& error) {
    return {1, WithAdvice(error.what(), advice)};
  }
}

void Report(const Failure& failure) {
  if (const auto spawned = SpawnedRank::FromEnvironment()) return spawned->ReportFailure(failure);
  LogFailure(failure);
}

Meeting Meet(const LaunchPlan& plan, const RankOptions& options, int rank, Listener listener) {
  const Activity activity("rendezvous");
  JoinRequest request{plan.endpoint,
                      rank,
                      plan.world_size,
                      options.terms,
                      options.join_timeout,
                      /*logs_waiting=*/rank == plan.first_rank};
  if (listener.port != 0) request.endpoint.port = listener.port;
  request.config.insert({{"Lockstep's version", kVersion},
                         {"LibTorch's version", TORCH_VERSION},
                         {"the back end", plan.BackendText()}});
  return Rendezvous(request, std::move(listener.socket));
}

void ConnectGpus(const Meeting& meeting, const std::string& address, const Rank& rank) {
  RequireOwnGpus(rank.group.AllGatherText(rank.gpus.Identity(rank.device.index())));
  const bool on_loopback = meeting.topology.nodes == 1 && IsLoopbackAddress(address);
  const Environment defaults = NcclDefaults(on_loopback, CurrentEnvironment());
  for (const auto& [name, value] : defaults) c10::utils::set_env(name.c_str(), value.c_str());
  LogProgress(defaults.contains(kNcclInterfaceVariable)
                  ? "=> NCCL connects on the loopback interface, as all ranks are on this machine"
                  : "=> NCCL chooses its network interfaces, or follows NCCL_SOCKET_IFNAME");
  rank.group.UseNccl(rank.gpus.MakeNccl(meeting.store, meeting.topology, kBackendTimeout),
                     rank.device);
}

// A stray context takes half a gigabyte from the rank that owns the GPU.
void WarnOfStrayContexts(const LaunchPlan& plan, const Rank& rank) {
  for (int index = 0; index < plan.gpus; ++index) {
    if (index == rank.device.index() || !rank.gpus.HasContext(index)) continue;
    LogWarning(absl::StrCat("a stray CUDA context was created on GPU ", index));
  }
}

int RunRank(const LaunchPlan& plan, const RankOptions& options, int number, Listener listener,
            const std::function<int(const Rank&)>& body) {
  SetLogRank(number, plan.world_size);
  Meeting meeting = Meet(plan, options, number, std::move(listener));
  // The plan's node size comes first, as several nodes may share a host name or even a machine.
  const Topology topology = plan.ranks_per_node
                                ? TopologyOf(number, plan.world_size, *plan.ranks_per_node)
                                : meeting.topology;
  const c10::Device device = ChooseDevice(plan, topology);
  const auto select = [device, gpus = options.gpus] {
    if (!device.is_cpu()) gpus->Select(device.index());
  };
  try {
    select();
  } catch (
      const std::exception&) {  // The GPU may be full or taken, and every node should hear that.
    Watchdog(std::move(meeting.roster), {number, options.deadlines, [] {}, Report})
        .Fail(CurrentFailure());
  }
  at::set_num_threads(
      options.threads.value_or(std::max(1, UsableCores() / meeting.roster.core_sharers)));
  if (!device.is_cpu() && topology.local_rank == 0) {
    const std::string warning =
        PinningWarning({.usable = UsableCores(),
                        .sharers = meeting.roster.core_sharers,
                        .on_machine = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
                        .ranks_on_machine = topology.local_size},
                       options.cores_per_gpu);
    if (!warning.empty()) LogWarning(warning);
  }

  // The watchdog is created before the group, since connecting can hang. It is also destroyed
  // first, which waits for all ranks, so that none closes its connections while a peer is busy.
  std::optional<ProcessGroup> group;
  const std::string address = meeting.roster.address;
  Watchdog watchdog(std::move(meeting.roster), {number, options.deadlines, select, Report});
  const Advice advice{options.memory_advice, options.cuda_error_advice,
                      NcclAdvice(plan.launcher, plan.gpus, topology.local_size)};
  std::optional<UncaughtHandler> uncaught;
  if (!device.is_cpu()) uncaught.emplace([&] { watchdog.Fail(CurrentFailure(advice)); });
  try {
    std::optional<Activity> connecting("connecting");
    const Rank rank{
        topology, device,        group.emplace(meeting.store, meeting.topology, address, select),
        watchdog, *options.gpus, select};
    if (plan.UsesNccl()) ConnectGpus(meeting, address, rank);
    connecting.reset();
    const int exit_code = body(rank);
    const Activity ending("shutdown");
    group->Shutdown();
    WarnOfStrayContexts(plan, rank);
    return exit_code;
  } catch (const std::exception&) {
    watchdog.Fail(CurrentFailure(advice));
  }
}

}  // namespace

int Launch(const LaunchPlan& plan, const RankOptions& options,
           const std::function<int(const Rank&)>& body) {
  if (const auto spawned = SpawnedRank::FromEnvironment()) {
    return RunRank(plan, options, spawned->rank,
                   {FileDescriptor(spawned->listener_fd), spawned->store_port}, body);
  }
  // A rank has a connection to each other rank for Gloo. Rank 0 also has the store's and the
  // watchdog's.
  RequireOpenFiles(
      24 + 4 * plan.world_size,
      absl::StrCat("a job of ", plan.world_size, plan.world_size == 1 ? " rank" : " ranks"));
  if (plan.follows_parent) ExitWithParent();
  Listener listener;
  if (plan.first_rank == 0 && plan.endpoint.file.empty() && !plan.endpoint.served_by_launcher) {
    listener = Listen(plan.endpoint);
  }
  for (const std::string& warning : plan.warnings) LogWarning(warning);
  // A launcher merges its tasks' output, so only the first task logs this.
  if (plan.launcher.empty() || plan.first_rank == 0) LogProgress("=> launching " + plan.ToString());
  if (plan.local_ranks == 1)
    return RunRank(plan, options, plan.first_rank, std::move(listener), body);
  SpawnOptions spawn{options.arguments, plan.first_rank, plan.local_ranks};
  if (options.may_fork && !options.gpus->built_in()) {
    spawn.in_fork = [&] { return ReportFailures([&] { return Launch(plan, options, body); }); };
  }
  return SpawnRanks(spawn, std::move(listener));
}

void CatchStopSignals() { CatchStopSignals(IsSpawnedRank()); }

bool IsSpawnedRank() { return SpawnedRank::FromEnvironment().has_value(); }

int ReportFailures(const std::function<int()>& body) { return ReportFailures(body, ""); }

int ReportFailures(const std::function<int()>& body, const std::string& cuda_error_advice) {
  PrepareProcess();
  const auto report = [&] {
    Failure failure = CurrentFailure({.cuda_error = cuda_error_advice});
    if (const auto spawned = SpawnedRank::FromEnvironment(); spawned && failure.exit_code != 2) {
      failure.message = absl::StrCat("rank ", spawned->rank, ": ", failure.message);
    }
    Report(failure);
    return failure.exit_code;
  };
  std::optional<UncaughtHandler> uncaught;
  if (!cuda_error_advice.empty()) uncaught.emplace([&] { _exit(report()); });
  try {
    return body();
  } catch (const std::exception&) {
    return report();
  }
}

}  // namespace lockstep
