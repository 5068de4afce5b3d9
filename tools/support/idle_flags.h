#ifndef LOCKSTEP_TOOLS_SUPPORT_IDLE_FLAGS_H_
#define LOCKSTEP_TOOLS_SUPPORT_IDLE_FLAGS_H_

#include "models/repository/repository.h"
#include "trainers/cli/command_line.h"

namespace lockstep {

// Notes the given flags that are for images if the model reads text, and the other way round.
void NoteFlagsOfOtherKind(CommandLine& flags, const FoundModel& model);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_SUPPORT_IDLE_FLAGS_H_
