#ifndef LOCKSTEP_TRAINERS_CLI_HELP_H_
#define LOCKSTEP_TRAINERS_CLI_HELP_H_

#include <string>

#include "trainers/cli/command_line.h"

namespace lockstep {

// Returns the usage, and then the flags that most people need or, if `is_full`, all of them by
// group.
std::string Help(const CommandLine& command_line, bool is_full);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_HELP_H_
