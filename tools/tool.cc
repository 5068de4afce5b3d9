#include "tools/tool.h"

#include <iostream>

#include "distributed/base/input_error.h"
#include "distributed/launch.h"
#include "trainers/engine/allocator.h"

namespace lockstep {

int RunTool(const CommandLineSpec& spec, int argc, char** argv, const std::function<void()>& run) {
  KeepFreedMemory();
  return ReportFailures([&] {
    EnterUsersDirectory();
    const CommandLine command_line(spec, {argv + 1, argv + argc});
    if (command_line.wants_help()) {
      std::cout << command_line.Help();
      return 0;
    }
    for (const std::string& name : spec.positionals) {
      if (!command_line.flags().at(name)->CurrentValue().empty()) continue;
      throw InputError("the argument '", name, "' is missing. ",
                       spec.usage.substr(0, spec.usage.find('\n')));
    }
    run();
    return 0;
  });
}

}  // namespace lockstep
