// The NLI trainer's flags for its model, data and optimisation.

#ifndef LOCKSTEP_TRAINERS_CLI_TEXT_NLI_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_TEXT_NLI_FLAGS_H_

#include "trainers/cli/command_line.h"
#include "trainers/text/nli_options.h"

extern lockstep::FlagGroup nli_flags;

namespace lockstep {

NliOptions NliOptionsFromFlags(CommandLine& command_line);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_TEXT_NLI_FLAGS_H_
