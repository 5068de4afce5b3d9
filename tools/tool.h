#ifndef LOCKSTEP_TOOLS_TOOL_H_
#define LOCKSTEP_TOOLS_TOOL_H_

#include <functional>

#include "trainers/engine/command_line.h"

namespace lockstep {

// A tool's main, with the trainers' flag spellings, --help and exit codes. Every positional
// argument is required.
int RunTool(const CommandLineSpec& spec, int argc, char** argv, const std::function<void()>& run);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_TOOL_H_
