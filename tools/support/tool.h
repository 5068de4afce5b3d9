#ifndef LOCKSTEP_TOOLS_SUPPORT_TOOL_H_
#define LOCKSTEP_TOOLS_SUPPORT_TOOL_H_

#include <filesystem>
#include <functional>

#include "trainers/cli/command_line.h"

namespace lockstep {

// A tool's main, with the trainers' flag spellings, --help and exit codes. Every positional
// argument is required, unless it is kOptional.
int RunTool(const CommandLineSpec& spec, int argc, char** argv,
            const std::function<void(CommandLine&)>& run,
            const std::string& cuda_error_advice = "");

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_SUPPORT_TOOL_H_
