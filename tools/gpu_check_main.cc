#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/gpus.h"
#include "distributed/launch.h"
#include "tools/checks/checks.h"
#include "tools/checks/collectives.h"
#include "tools/support/tool.h"
#include "trainers/cli/flag_group.h"

lockstep::FlagGroup check_flags{.heading = "Flags"};

LOCKSTEP_FLAG(check_flags, bool, rehearse, false,
              "Run the checks on the CPU, to try this program itself. That never passes.");
LOCKSTEP_FLAG(check_flags, std::vector<std::string>, only, {},
              "Run only the checks whose names start with one of these words, such as moco,nli.");

namespace lockstep {
namespace {

constexpr char kUsage[] = R"(Usage: gpu_check [FLAGS]

Tests this machine's GPUs with Lockstep. It needs the trainers beside it, and
no data. Under torchrun, srun or mpirun, with one task for each GPU, it tests NCCL
between them instead.)";

// For each run of a trainer. The first may have to read CUDA's libraries from a slow disk.
constexpr std::chrono::seconds kTimeLimit(180);

void CheckMachine(int gpus) {
  for (int gpu = 0; gpu < gpus; ++gpu)
    LogProgress(absl::StrCat("GPU ", gpu, ": ", SystemGpus().Name(gpu)));
  Trials trials(kTimeLimit);
  std::vector<Check> checks = ChecksOfOneMachine(trials, gpus);
  if (const std::vector<std::string> only = absl::GetFlag(FLAGS_only); !only.empty()) {
    const auto is_chosen = [&](const Check& check) {
      return std::ranges::any_of(
          only, [&](const std::string& word) { return check.name.starts_with(word); });
    };
    std::erase_if(checks, std::not_fn(is_chosen));
    if (std::ranges::all_of(checks, [](const Check& check) { return !check.obstacle.empty(); })) {
      throw InputError(
          "--only names no check that this machine can run; try a trainer's name, such as moco");
    }
  }
  int failed = 0;
  for (const Check& check : checks) {
    if (!check.obstacle.empty()) {
      LogProgress(absl::StrCat("not checked  ", check.name, ": ", check.obstacle));
      continue;
    }
    try {
      LogProgress(absl::StrCat("ok           ", check.name, ": ", check.run()));
    } catch (const std::exception& error) {
      LogProgress(absl::StrCat("FAILED       ", check.name, ": ", error.what()));
      ++failed;
    }
  }
  if (failed > 0) throw std::runtime_error(absl::StrCat(failed, " checks failed"));
}

void Run(const std::vector<std::string>& arguments) {
  const int gpus = absl::GetFlag(FLAGS_rehearse) ? 0 : SystemGpus().Count();
  if (gpus == 0 && !absl::GetFlag(FLAGS_rehearse)) {
    throw InputError("nothing was checked: ",
                     SystemGpus().built_in()
                         ? "CUDA finds no GPU; see nvidia-smi and CUDA_VISIBLE_DEVICES"
                         : "this build has no CUDA; build with --config=cuda");
  }
  if (const LaunchPlan plan = PlanLaunch({}, CurrentEnvironment(), gpus); plan.launcher.empty()) {
    CheckMachine(gpus);
  } else {
    const RankOptions options{
        .arguments = arguments, .join_timeout = kTimeLimit, .deadlines = {.stall = kTimeLimit}};
    const int exit_code = Launch(plan, options, [&](const Rank& rank) {
      LogProgress(absl::StrCat("ok           ", plan.BackendText(), ": ", CheckCollectives(rank)));
      return 0;
    });
    if (exit_code != 0) throw std::runtime_error("the check of the collectives failed");
  }
  if (gpus == 0) throw std::runtime_error("this was a rehearsal, and no GPU was checked");
  LogProgress(absl::GetFlag(FLAGS_only).empty() ? "passed" : "passed the chosen checks");
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  return lockstep::RunTool({lockstep::kUsage, {&check_flags}}, argc, argv,
                           [&](lockstep::CommandLine&) { lockstep::Run({argv, argv + argc}); });
}
