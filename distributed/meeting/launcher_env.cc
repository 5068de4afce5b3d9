#include "distributed/meeting/launcher_env.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

// Each job gets its own port, below the ephemeral range, so that jobs can share a machine.
int PortFor(uint64_t job) { return 15000 + static_cast<int>(job % 14000); }

std::optional<int> AnyOf(const Environment& environment, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = IntegerVariable(environment, name)) return value;
  }
  return std::nullopt;
}

std::optional<Launcher> Find(const Environment& environment, const char* name, const char* task,
                             const char* tasks) {
  if (Variable(environment, task).empty() || Variable(environment, tasks).empty())
    return std::nullopt;
  return Launcher{name, *IntegerVariable(environment, task), *IntegerVariable(environment, tasks)};
}

void SetLocalTasks(Launcher& launcher, std::optional<int> local_tasks) {
  launcher.shares_nodes = local_tasks > 1;
  launcher.one_node = local_tasks == launcher.tasks;
}

Endpoint SlurmEndpoint(const Environment& environment, const char* host_list) {
  // An interactive step's number does not fit an int, and a failure leaves 0.
  const auto number = [&](const char* name) {
    uint64_t value = 0;
    return absl::SimpleAtoi(Variable(environment, name), &value) ? value : 0;
  };
  return {.host = FirstHost(Variable(environment, host_list)),
          .port = PortFor(number("SLURM_JOB_ID") + 1009 * number("SLURM_STEP_ID"))};
}

std::optional<Launcher> Torchrun(const Environment& environment) {
  if (Variable(environment, "TORCHELASTIC_RUN_ID").empty()) return std::nullopt;
  auto launcher = Find(environment, "torchrun", "RANK", "WORLD_SIZE");
  if (launcher) SetLocalTasks(*launcher, IntegerVariable(environment, "LOCAL_WORLD_SIZE"));
  return launcher;
}

std::optional<Launcher> Mpirun(const Environment& environment) {
  auto launcher = Find(environment, "mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
  const auto local_tasks =
      AnyOf(environment, {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PMI_LOCAL_SIZE"});
  // srun can set PMI_RANK and PMI_SIZE too, but no variable for the number of local tasks.
  if (!launcher && (local_tasks || Variable(environment, "SLURM_STEP_NUM_TASKS").empty())) {
    launcher = Find(environment, "mpirun", "PMI_RANK", "PMI_SIZE");
  }
  if (!launcher) return launcher;
  SetLocalTasks(*launcher, local_tasks);
  if (!Variable(environment, "SLURM_JOB_NODELIST").empty()) {
    launcher->endpoint = SlurmEndpoint(environment, "SLURM_JOB_NODELIST");
  }
  if (const std::string_view job = Variable(environment, "PMIX_NAMESPACE"); !job.empty()) {
    launcher->endpoint.port = PortFor(std::hash<std::string_view>()(job));
  }
  return launcher;
}

// An sbatch script has SLURM's job variables but no step variables, so it does not count as srun.
std::optional<Launcher> Srun(const Environment& environment) {
  auto launcher = Find(environment, "srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
  if (!launcher) return launcher;
  const std::optional<int> nodes = AnyOf(environment, {"SLURM_STEP_NUM_NODES", "SLURM_NNODES"});
  launcher->shares_nodes = nodes && launcher->tasks > *nodes;
  launcher->one_node = nodes == 1;
  launcher->endpoint = SlurmEndpoint(environment, "SLURM_STEP_NODELIST");
  return launcher;
}

std::optional<Launcher> Kubeflow(const Environment& environment) {
  if (Variable(environment, "MASTER_ADDR").empty()) return std::nullopt;
  auto launcher = Find(environment, "RANK and WORLD_SIZE", "RANK", "WORLD_SIZE");
  if (!launcher) return launcher;
  launcher->certain = false;
  // Newer operators count processes in WORLD_SIZE, and still count pods in RANK.
  if (int pods = 0; absl::SimpleAtoi(Variable(environment, "PET_NNODES"), &pods) && pods > 0 &&
                    launcher->tasks % pods == 0 && Variable(environment, "LOCAL_RANK").empty()) {
    launcher->ranks_per_task = launcher->tasks / pods;
    launcher->tasks = pods;
  }
  return launcher;
}

}  // namespace

Endpoint Launcher::MeetingPoint(const Environment& environment) const {
  Endpoint point = MasterEndpoint(environment, endpoint);
  if (one_node && !AgentServes(point, environment)) point.host = Endpoint().host;
  if (point.host.empty()) {
    throw InputError(name,
                     " does not say where rank 0 runs; pass every rank MASTER_ADDR, or "
                     "--dist_url=tcp://HOST:PORT");
  }
  return point;
}

std::optional<Launcher> DetectLauncher(const Environment& environment) {
  for (const auto detect : {Torchrun, Mpirun, Srun, Kubeflow}) {
    const std::optional<Launcher> launcher = detect(environment);
    // srun often starts one task only to give a shell, in which anything may run.
    if (launcher && launcher->tasks * launcher->ranks_per_task > 1) return launcher;
    if (launcher && detect != Srun) break;
  }
  return std::nullopt;
}

bool IsLaunchersChild(const Environment& environment) {
  return Torchrun(environment) || Mpirun(environment);
}

bool AgentServes(const Endpoint& endpoint, const Environment& environment) {
  if (Variable(environment, "TORCHELASTIC_USE_AGENT_STORE") != "True") return false;
  const Endpoint master = MasterEndpoint(environment, {});
  return endpoint.file.empty() && endpoint.port == master.port &&
         (endpoint.host == master.host || endpoint.IsLoopback());
}

std::string FirstHost(std::string_view list) {
  std::string host;
  for (size_t i = 0; i < list.size() && list[i] != ','; ++i) {
    if (list[i] != '[') {
      host += list[i];
      continue;
    }
    host += list.substr(i + 1, list.find_first_of("-,]", i) - i - 1);
    i = std::min(list.find(']', i), list.size());
  }
  return host;
}

}  // namespace lockstep
