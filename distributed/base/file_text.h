#ifndef LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_
#define LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace lockstep {

// Returns all of a file's bytes, or "" if it cannot be read or is not a regular file. Opening a
// pipe could wait for ever.
inline std::string FileText(const std::filesystem::path& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return "";
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_
