#ifndef LOCKSTEP_TRAINERS_CLI_TEXT_TEXT_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_TEXT_TEXT_FLAGS_H_

#include <string>
#include <vector>

#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/text/nli_options.h"

// The flags that say how the rows of a table become a text model's input, in training and after it.
extern lockstep::FlagGroup text_flags;

namespace lockstep {

// Returns the options that text_flags give, and the defaults of the others. Throws InputError.
NliOptions TextOptionsFromFlags(const CommandLine& command_line, bool zero_shot);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_TEXT_TEXT_FLAGS_H_
