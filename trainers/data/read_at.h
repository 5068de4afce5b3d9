#ifndef LOCKSTEP_TRAINERS_DATA_READ_AT_H_
#define LOCKSTEP_TRAINERS_DATA_READ_AT_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>

#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"

namespace lockstep {

// Throws errno's cause as an InputError, unless it is the process that lacks something. That must
// not make a good file count as unreadable.
[[noreturn]] inline void FailToOpen(const std::filesystem::path& path) {
  if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) {
    throw std::system_error(errno, std::generic_category(), "cannot open " + path.string());
  }
  throw InputError(LastSystemError());
}

// Returns fewer than `size` bytes only at the end of the file. Throws an InputError with the cause.
inline std::string ReadAt(const FileDescriptor& file, int64_t offset, int64_t size) {
  std::string bytes(size, '\0');
  for (int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t count =
        pread(file.get(), bytes.data() + done, bytes.size() - done, offset + done);
    if (count < 0) throw InputError(LastSystemError());
    if (count == 0) bytes.resize(done);
    done += count;
  }
  return bytes;
}

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_READ_AT_H_
