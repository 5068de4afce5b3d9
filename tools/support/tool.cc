#include "tools/support/tool.h"

#include <unistd.h>

#include "distributed/base/input_error.h"
#include "distributed/launch.h"
#include "trainers/cli/about.h"
#include "trainers/cli/allocator.h"

namespace lockstep {

int RunTool(const CommandLineSpec& spec, int argc, char** argv,
            const std::function<void(CommandLine&)>& run, const std::string& cuda_error_advice) {
  KeepFreedMemory();
  return ReportFailures(
      [&] {
        EnterUsersDirectory();
        CommandLine command_line(spec, {argv + 1, argv + argc});
        if (PrintAbout(command_line)) return 0;
        for (const absl::CommandLineFlag* flag : command_line.Flags(kPositional, kOptional)) {
          if (!flag->CurrentValue().empty()) continue;
          throw InputError("the argument '", flag->Name(), "' is missing. ",
                           spec.usage.substr(0, spec.usage.find('\n')));
        }
        run(command_line);
        return 0;
      },
      cuda_error_advice);
}

}  // namespace lockstep
