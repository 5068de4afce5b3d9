#include "tools/support/programs.h"

#include "distributed/base/input_error.h"

namespace lockstep {

std::filesystem::path ProgramPath(const std::string& name) {
  const std::filesystem::path here = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  for (const std::filesystem::path& path : {here / name, here / "../trainers" / name}) {
    if (std::filesystem::exists(path)) return path;
  }
  throw InputError("there is no ", (here / name).string(), "; copy all the programs together");
}

}  // namespace lockstep
