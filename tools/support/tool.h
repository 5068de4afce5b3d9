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

// Creates the folder of an output file. Throws InputError if it cannot be written, or if the file
// is `input` itself.
void PrepareOutput(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_SUPPORT_TOOL_H_
