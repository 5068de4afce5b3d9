// The flags that all trainers share: how a run is kept, logged and stopped, and where it runs.

#ifndef LOCKSTEP_TRAINERS_CLI_RUN_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_RUN_FLAGS_H_

#include "distributed/launch.h"
#include "distributed/launch_plan.h"
#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/run/run_options.h"

extern lockstep::FlagGroup run_flags;
extern lockstep::FlagGroup precision_flags;
extern lockstep::FlagGroup launch_flags;

namespace lockstep {

RunOptions RunOptionsFromFlags(const CommandLine& command_line);
LaunchOptions LaunchOptionsFromFlags();

// Leaves RankOptions::arguments empty.
RankOptions RankOptionsFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_RUN_FLAGS_H_
