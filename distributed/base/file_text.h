#ifndef LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_
#define LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_

#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>
#include <string_view>

#include "distributed/base/activity.h"

namespace lockstep {

// Returns all of a file's bytes, or "" if it cannot be read or is not a regular file. Opening a
// pipe could wait for ever.
inline std::string FileText(const std::filesystem::path& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return "";
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

// Gives `use` a file's bytes in pieces, so that a large one needs little memory.
inline void ReadInChunks(const std::filesystem::path& path,
                         const std::function<void(std::string_view)>& use) {
  std::ifstream file(path, std::ios::binary);
  for (std::string chunk(1 << 20, '\0'); file.read(chunk.data(), std::ssize(chunk)).gcount() > 0;
       NoteProgress())
    use(std::string_view(chunk).substr(0, file.gcount()));
}

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_BASE_FILE_TEXT_H_
