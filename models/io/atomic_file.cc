#include "models/io/atomic_file.h"

#include <fcntl.h>

#include <fstream>
#include <stdexcept>
#include <vector>

#include "distributed/base/activity.h"

namespace lockstep {

void FailToWrite(const std::filesystem::path& path) {
  const int cause = errno;
  const std::string message = "cannot write " + path.string() + ": " + LastSystemError();
  if (cause == ENOSPC || cause == EDQUOT) {
    throw DiskFull(message + "; free some space. Files written earlier are intact");
  }
  throw std::runtime_error(message +
                           (cause == EFBIG ? "; see ulimit -f, or use another file system" : ""));
}

AtomicFile::AtomicFile(std::filesystem::path path, std::filesystem::path partial)
    : path_(std::move(path)),
      partial_(std::move(partial)),
      file_(open(partial_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_.valid()) FailToWrite(path_);
}

AtomicFile::~AtomicFile() {
  if (file_.valid()) unlink(partial_.c_str());
}

void AtomicFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
    if (written < 0) FailToWrite(path_);
    bytes.remove_prefix(written);
    NoteProgress();
  }
}

void AtomicFile::Seek(int64_t offset) {
  if (lseek(file_.get(), offset, SEEK_SET) < 0) FailToWrite(path_);
}

void AtomicFile::Sync() {
  if (fsync(file_.get()) != 0) FailToWrite(path_);
}

void AtomicFile::Commit() {
  Sync();
  if (rename(partial_.c_str(), path_.c_str()) != 0) FailToWrite(path_);
  file_ = FileDescriptor();
  // Syncing the folder makes the rename durable. Some network file systems refuse, harmlessly.
  const FileDescriptor folder(
      open(std::filesystem::absolute(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (folder.valid()) fsync(folder.get());
}

void WriteAtomically(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.Write(bytes);
  file.Commit();
}

void CopyAtomically(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::ifstream source(from, std::ios::binary);
  AtomicFile target(to);
  for (std::vector<char> chunk(1 << 20); source;) {
    source.read(chunk.data(), std::ssize(chunk));
    target.Write({chunk.data(), static_cast<size_t>(source.gcount())});
  }
  if (!source.eof()) throw std::runtime_error("cannot read " + from.string());
  target.Commit();
}

}  // namespace lockstep
