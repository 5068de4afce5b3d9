#ifndef LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_
#define LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace lockstep {

// All of a file's bytes. Empty if it cannot be read.
inline std::string FileText(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_
