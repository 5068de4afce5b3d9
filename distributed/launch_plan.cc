#include "distributed/launch_plan.h"

#include <algorithm>
#include <string_view>

#include "distributed/base/input_error.h"
#include "distributed/meeting/launcher_env.h"

namespace lockstep {
namespace {

constexpr int kMostRanks = 100'000;
constexpr int kMostLocalRanks = 1024;

void RequireAtLeast(std::string_view name, std::optional<int> value, int least) {
  if (value && *value < least) {
    throw InputError("--", name, "=", *value, " is out of range; it must be at least ", least);
  }
}

// Fills in the world size and rank from the URL's query and, for env://, the environment.
Endpoint ApplyUrl(const Environment& environment, LaunchOptions& options) {
  if (options.dist_url.empty()) return {};
  const DistUrl url = ParseDistUrl(options.dist_url, environment);
  const auto fill = [&](std::optional<int>& value, std::optional<int> in_query,
                        std::string_view name, std::string_view variable) {
    if (value && in_query) {
      throw InputError("--", name, " is also given in --dist_url; remove one of them");
    }
    if (in_query) value = in_query;
    if (value || !url.from_environment) return;
    value = IntegerVariable(environment, variable);
    if (!value) {
      throw InputError("--dist_url=env:// needs --", name, " or the environment variable ",
                       variable);
    }
  };
  fill(options.world_size, url.world_size, "world_size", "WORLD_SIZE");
  fill(options.rank, url.rank, "rank", "RANK");
  return url.endpoint;
}

// Maps the launcher's tasks to ranks, or to nodes if each task spawns ranks. Returns the endpoint.
Endpoint ApplyLauncher(const Launcher& launcher, const Environment& environment,
                       LaunchOptions& options) {
  if (options.multiprocessing_distributed && launcher.shares_nodes && options.nproc_per_node != 1) {
    throw InputError(
        launcher.name,
        " runs several tasks on a node, and each would start that node's ranks "
        "again; run one task on each node, or drop --multiprocessing_distributed or -g");
  }
  Endpoint endpoint;
  if (options.dist_url.empty() || options.dist_url == "env://") {
    endpoint = launcher.MeetingPoint(environment);
    options.dist_url = endpoint.ToString();
  } else {
    endpoint = ApplyUrl(environment, options);
  }
  if (options.world_size.value_or(launcher.tasks) != launcher.tasks ||
      options.rank.value_or(launcher.task) != launcher.task) {
    throw InputError("the flags make this process number ", options.rank.value_or(launcher.task),
                     " of ", options.world_size.value_or(launcher.tasks), ", but ", launcher.name,
                     " started it as ", launcher.task, " of ", launcher.tasks,
                     "; drop --world_size and --rank, or -n and -nr");
  }
  options.world_size = launcher.tasks;
  options.rank = launcher.task;
  if (launcher.ranks_per_task > 1) {
    options.multiprocessing_distributed = true;
    options.nproc_per_node = options.nproc_per_node.value_or(launcher.ranks_per_task);
  }
  return endpoint;
}

void PlanDevices(const LaunchOptions& options, int visible_gpus, LaunchPlan& plan) {
  if (options.device == DeviceKind::kCuda && visible_gpus == 0) {
    throw InputError(
        "--device=cuda, but no GPU is visible; it needs a build with --config=cuda, an "
        "NVIDIA driver and a GPU in CUDA_VISIBLE_DEVICES. Otherwise use --device=cpu");
  }
  plan.gpus = options.device == DeviceKind::kCpu ? 0 : visible_gpus;
  if (options.backend == Backend::kNccl && plan.gpus == 0) {
    throw InputError("--dist_backend=nccl needs GPUs, and this run has none; use gloo or auto");
  }
  const Backend automatic = plan.gpus > 0 ? Backend::kNccl : Backend::kGloo;
  plan.backend = options.backend == Backend::kAuto ? automatic : options.backend;

  if (!options.gpu) return;
  if (options.multiprocessing_distributed) {
    plan.warnings.emplace_back("--gpu is ignored with --multiprocessing_distributed");
  } else if (options.device == DeviceKind::kCpu) {
    plan.warnings.emplace_back("--gpu is ignored with --device=cpu");
  } else if (*options.gpu >= plan.gpus) {
    throw InputError("--gpu=", *options.gpu, ", but this build sees ", plan.gpus,
                     " GPUs; drop the flag or choose a visible one");
  } else {
    plan.gpu = options.gpu;
  }
}

void PlanNodes(const LaunchOptions& options, LaunchPlan& plan) {
  const int nodes = options.world_size.value_or(1);
  if (nodes > 1 && (!options.rank || options.dist_url.empty())) {
    throw InputError("with --multiprocessing_distributed, --world_size=", nodes,
                     " counts nodes, and each needs its --rank and --dist_url=tcp://NODE0:PORT. "
                     "For ranks on this machine alone, use --world_size without that flag");
  }
  plan.local_ranks = options.nproc_per_node.value_or(std::max(1, plan.gpus));
  if (int64_t{nodes} * plan.local_ranks > kMostRanks) {
    throw InputError(nodes, " nodes of ", plan.local_ranks, " ranks are too many; the limit is ",
                     kMostRanks, " ranks");
  }
  plan.world_size = nodes * plan.local_ranks;
  plan.first_rank = options.rank.value_or(0) * plan.local_ranks;
  plan.ranks_per_node = plan.local_ranks;
}

void PlanOneRank(const LaunchOptions& options, LaunchPlan& plan) {
  plan.world_size = *options.world_size;
  plan.first_rank = *options.rank;
  if (plan.world_size == 1) {
    plan.ranks_per_node = 1;
  } else if (options.dist_url.empty()) {
    plan.endpoint.port = kDefaultPort;
  }
}

void PlanThisMachine(const LaunchOptions& options, LaunchPlan& plan) {
  plan.world_size = options.world_size.value_or(
      plan.gpu || !options.all_gpus_by_default ? 1 : std::max(1, plan.gpus));
  plan.local_ranks = plan.world_size;
  plan.ranks_per_node = plan.world_size;
  if (plan.world_size > 1 && plan.endpoint.file.empty() && !plan.endpoint.IsLoopback()) {
    throw InputError("--dist_url=", options.dist_url,
                     " needs --rank; for ranks on this machine alone, drop --dist_url");
  }
  if (plan.gpu && plan.world_size == 1) {
    plan.warnings.emplace_back(
        "You have chosen a specific GPU. This will completely disable data parallelism.");
  }
}

}  // namespace

std::string LaunchPlan::BackendText() const {
  if (gpus > 0 && world_size == 1) return "on one GPU without NCCL";
  return absl::StrCat(backend == Backend::kNccl ? "NCCL" : "Gloo", " on ",
                      gpus > 0 ? "GPUs" : "the CPU");
}

std::string LaunchPlan::ToString() const {
  std::string ranks = absl::StrCat(world_size, world_size == 1 ? " rank" : " ranks");
  if (local_ranks == world_size) {
    ranks += " on this machine";
  } else if (local_ranks == 1) {
    absl::StrAppend(&ranks, ", of which this process is rank ", first_rank);
  } else {
    absl::StrAppend(&ranks, ", of which this node runs ", first_rank, " to ",
                    first_rank + local_ranks - 1);
  }
  return absl::StrCat(ranks, launcher.empty() ? "" : ", as given by ", launcher, ", ",
                      BackendText(), ", meeting at ", endpoint.ToString());
}

LaunchPlan PlanLaunch(LaunchOptions options, const Environment& environment, int visible_gpus) {
  LaunchPlan plan{.warnings = options.warnings};
  const std::optional<Launcher> launcher = DetectLauncher(environment);
  if (launcher && (launcher->certain || !(options.rank || options.world_size))) {
    plan.endpoint = ApplyLauncher(*launcher, environment, options);
    plan.launcher = launcher->name;
    plan.follows_parent = launcher->certain;
  } else {
    plan.endpoint = ApplyUrl(environment, options);
    if (launcher && !options.rank) {
      plan.warnings.emplace_back(
          "RANK and WORLD_SIZE are ignored, as --world_size starts a job of its own; drop it to "
          "join theirs");
    }
  }
  plan.follows_parent |= IsLaunchersChild(environment);
  plan.endpoint.served_by_launcher = AgentServes(plan.endpoint, environment);
  RequireAtLeast("world_size", options.world_size, 1);
  if (options.world_size > kMostRanks) {
    throw InputError("--world_size=", *options.world_size, " is out of range; the limit is ",
                     kMostRanks);
  }
  RequireAtLeast("rank", options.rank, 0);
  RequireAtLeast("nproc_per_node", options.nproc_per_node, 1);
  RequireAtLeast("gpu", options.gpu, 0);
  if (options.rank && *options.rank >= options.world_size.value_or(1)) {
    throw InputError("--rank=", *options.rank,
                     " needs a --world_size above it; ranks count from 0");
  }
  if (options.nproc_per_node && !options.multiprocessing_distributed) {
    throw InputError(
        "--nproc_per_node needs --multiprocessing_distributed; for N ranks on this "
        "machine, use --world_size=N");
  }
  PlanDevices(options, visible_gpus, plan);

  if (options.multiprocessing_distributed) {
    PlanNodes(options, plan);
  } else if (options.world_size && options.rank) {
    PlanOneRank(options, plan);
  } else {
    PlanThisMachine(options, plan);
  }

  if (plan.local_ranks > kMostLocalRanks) {
    throw InputError(plan.local_ranks, " ranks are too many for one machine; the limit is ",
                     kMostLocalRanks, ". For one rank of a larger job, also give --rank");
  }
  if (const int usable = plan.gpu ? 1 : plan.gpus;
      plan.backend == Backend::kNccl && plan.local_ranks > usable) {
    throw InputError(plan.local_ranks, " ranks would share ", usable,
                     usable == 1 ? " GPU" : " GPUs",
                     ", which NCCL cannot do; start fewer ranks or use --dist_backend=gloo");
  }
  if (plan.local_ranks == plan.world_size) {
    if (plan.endpoint.served_by_launcher) plan.endpoint = {};
    // All ranks are on this machine, so the store listens on loopback only.
    if (!plan.endpoint.IsLoopback()) plan.endpoint.host = Endpoint().host;
  } else if (plan.endpoint.file.empty() && plan.endpoint.port == 0) {
    throw InputError("--dist_url=", options.dist_url,
                     " has port 0, which the other ranks cannot find; choose a port");
  }
  return plan;
}

}  // namespace lockstep
