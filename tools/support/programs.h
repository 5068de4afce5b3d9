#ifndef LOCKSTEP_TOOLS_SUPPORT_PROGRAMS_H_
#define LOCKSTEP_TOOLS_SUPPORT_PROGRAMS_H_

#include <filesystem>
#include <string>

namespace lockstep {

// Returns where one of Lockstep's programs is: beside this one in a release, and in its own package
// under Bazel. Throws InputError if it is missing.
std::filesystem::path ProgramPath(const std::string& name);

}  // namespace lockstep

#endif  // LOCKSTEP_TOOLS_SUPPORT_PROGRAMS_H_
