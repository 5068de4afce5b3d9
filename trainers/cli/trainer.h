// A trainer's main: argv -> options -> launch plan -> ranks -> task -> loop -> run folder. The
// command line is gone before any rank starts.

#ifndef LOCKSTEP_TRAINERS_CLI_TRAINER_H_
#define LOCKSTEP_TRAINERS_CLI_TRAINER_H_

#include <functional>
#include <string>

#include "distributed/launch.h"
#include "trainers/cli/command_line.h"
#include "trainers/engine/task.h"
#include "trainers/run/run_options.h"

namespace lockstep {

// The options that all trainers share, as their flags give them.
struct ProgramOptions {
  RunOptions run;
  LaunchOptions launch;
  RankOptions rank;
  // If it is set, it may throw InputError before any rank is started.
  std::function<void(const LaunchPlan&)> check_launch;
  // If it is set, it runs in this process, and no rank is started.
  std::function<void(const LaunchPlan&)> in_place_of_training;
};

struct Trainer {
  std::string name;
  CommandLineSpec command_line;  // The groups that all trainers share are added to it.
  // Turns the trainer's own flags into checked options, by throwing InputError, and may amend the
  // shared ones. It may run again in each spawned rank, so its warnings go to RunOptions::warnings.
  // It returns no factory if it sets ProgramOptions::in_place_of_training.
  std::function<TaskFactory(CommandLine&, ProgramOptions&)> prepare;
};

// Returns the exit code.
int RunTrainer(Trainer trainer, int argc, char** argv);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_TRAINER_H_
