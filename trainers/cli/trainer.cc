#include "trainers/cli/trainer.h"

#include <algorithm>

#include "distributed/base/input_error.h"
#include "distributed/device.h"
#include "models/io/json.h"
#include "trainers/cli/about.h"
#include "trainers/cli/allocator.h"
#include "trainers/cli/model_flags.h"
#include "trainers/cli/run_flags.h"
#include "trainers/engine/loop.h"
#include "trainers/engine/precision.h"

namespace lockstep {
namespace {

// Applies the demo's defaults if no data is named, and returns whether it did.
bool ChooseDemo(const CommandLineSpec& spec, CommandLine& command_line) {
  const auto given = [&](const auto* flag) {
    return command_line.Given(std::string(flag->Name()));
  };
  const auto data = command_line.Flags(kNamesData);
  if (std::ranges::any_of(data,
                          [&](auto* flag) { return given(flag) && !flag->CurrentValue().empty(); }))
    return false;
  if (std::ranges::any_of(data, given)) {
    throw InputError(
        "the data argument is empty; is a shell variable unset? Leave it out altogether to run the "
        "demo");
  }
  for (const auto* flag : command_line.Flags(kNeedsData)) {
    if (!given(flag)) continue;
    throw InputError("--", flag->Name(),
                     " is given but no data; is a shell variable unset? Name the data with --",
                     data.front()->Name());
  }
  for (const FlagGroup* group : spec.groups) command_line.SetDefaults(group->demo_defaults);
  return true;
}

// Returns the flags' values in their own types, sorted by name.
Value::Dict ValuesOf(std::vector<absl::CommandLineFlag*> flags) {
  std::ranges::sort(flags, {}, &absl::CommandLineFlag::Name);
  Value::Dict values;
  for (const absl::CommandLineFlag* flag : flags) {
    std::string text = flag->CurrentValue();
    if (flag->IsOfType<NumberList>()) text = "[" + text + "]";
    // An unset flag has no text, which is no JSON, and becomes null.
    values.emplace_back(std::string(flag->Name()),
                        flag->IsOfType<std::string>() ? text : ParseJson(text).value_or(Value()));
  }
  return values;
}

void NoteIdleFlags(CommandLine& command_line, const RunOptions& run, const LaunchPlan& launch) {
  if (run.evaluate) {
    std::vector<std::string> names;
    for (const auto* flag : command_line.Flags(kTrains)) names.emplace_back(flag->Name());
    command_line.NoteNoEffect(names, "with --evaluate, which does not train");
  } else if (launch.world_size == 1) {
    if (run.gradient_compression)
      command_line.NoteNoEffect({"gradient_compression"}, "on one rank, which sends no gradients");
    if (run.shard_optimizer) command_line.NoteNoEffect({"shard_optimizer"}, "on one rank");
  }
  if (launch.gpus == 0) command_line.NoteNoEffect({"tf32", "kernels"}, "without a GPU");
}

// Returns no factory if the program is done.
TaskFactory ReadCommandLine(const Trainer& trainer, const std::vector<std::string>& arguments,
                            ProgramOptions& options, LaunchPlan& launch) {
  CommandLine command_line(trainer.command_line, {arguments.begin() + 1, arguments.end()});
  if (PrintAbout(command_line)) return nullptr;
  const bool demo = ChooseDemo(trainer.command_line, command_line);
  options = {RunOptionsFromFlags(command_line), LaunchOptionsFromFlags(), RankOptionsFromFlags()};
  options.run.demo = demo;
  options.rank.arguments = arguments;
  options.rank.may_fork = true;
  TaskFactory make_task = trainer.prepare(command_line, options);

  if (!make_task) return nullptr;
  launch = PlanLaunch(options.launch, CurrentEnvironment(), VisibleGpus());
  if (options.check_launch) options.check_launch(launch);
  NoteIdleFlags(command_line, options.run, launch);
  std::ranges::copy(command_line.warnings(), std::back_inserter(options.run.warnings));
  options.run.invocation = {trainer.name, BuildCommit(), ValuesOf(command_line.Flags()),
                            ValuesOf(command_line.Flags(0, kFreeOnResume))};
  options.rank.terms = {{"the trainer", trainer.name}, {"the data", demo ? "the demo's" : "named"}};
  for (const absl::CommandLineFlag* flag : command_line.Flags(0, kPerNode)) {
    options.rank.terms[absl::StrCat("--", flag->Name())] = flag->CurrentValue();
  }
  return make_task;
}

}  // namespace

int RunTrainer(Trainer trainer, int argc, char** argv) {
  KeepFreedMemory();
  std::vector<const FlagGroup*>& groups = trainer.command_line.groups;
  groups.insert(groups.end(), {&run_flags, &precision_flags, &kernel_flags, &launch_flags});
  return ReportFailures([&] {
    EnterUsersDirectory();
    ProgramOptions options;
    LaunchPlan launch;
    const TaskFactory make_task = ReadCommandLine(trainer, {argv, argv + argc}, options, launch);
    if (!make_task) return 0;
    if (!options.run.demo && launch.gpus == 0 && options.launch.device == DeviceKind::kAuto) {
      RefuseToIgnoreGpus(SystemGpus().built_in(), CurrentEnvironment());
    }
    ConfigureLibTorch(options.run);
    return Launch(launch, options.rank,
                  [&](const Rank& rank) { return RunRank(rank, launch, options.run, make_task); });
  });
}

}  // namespace lockstep
