#ifndef LOCKSTEP_MODELS_IO_ATOMIC_FILE_H_
#define LOCKSTEP_MODELS_IO_ATOMIC_FILE_H_

#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "distributed/base/file_descriptor.h"

namespace lockstep {

// A write failed because the disk or the user's quota is full.
class DiskFull : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws errno's failure to write `path`, as a DiskFull or another std::runtime_error.
[[noreturn]] void FailToWrite(const std::filesystem::path& path);

// Replaces a file all at once or not at all, even across a crash or a power cut: the bytes go to
// PATH.partial, which is synced and then renamed. Failures throw a std::runtime_error.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path)
      : AtomicFile(path, path.string() + ".partial") {}
  // Takes another name for the partial file, in the same folder.
  AtomicFile(std::filesystem::path path, std::filesystem::path partial);
  ~AtomicFile();  // It removes the partial file unless Commit was called.

  void Write(std::string_view bytes);
  void Seek(int64_t offset);
  void Sync();  // Commit does this too. After it, only the renaming can fail.
  void Commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path partial_;
  FileDescriptor file_;
};

void WriteAtomically(const std::filesystem::path& path, std::string_view bytes);
void CopyAtomically(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_ATOMIC_FILE_H_
