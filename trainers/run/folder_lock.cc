#include "trainers/run/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <thread>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"

namespace lockstep {
namespace fs = std::filesystem;

fs::path CreateDatedFolder(const fs::path& parent, std::string_view name) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
  fs::create_directories(parent);
  for (int attempt = 1;; ++attempt) {
    fs::path folder = parent / absl::StrCat(name, "-", date.data(),
                                            attempt > 1 ? absl::StrCat("-", attempt) : "");
    if (fs::create_directory(folder)) return folder;
  }
}

bool IsOpenAs(const fs::path& path, const FileDescriptor& file) {
  struct stat named{}, opened{};
  return stat(path.c_str(), &named) == 0 && fstat(file.get(), &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

// This waits a little, because rank 0 of a killed job can take a moment to exit.
FolderLock::FolderLock(const fs::path& folder, std::string_view argument)
    : file_(open((folder / kFile).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  for (int tries = 30; flock(file_.get(), LOCK_EX | LOCK_NB) != 0; --tries) {
    if (errno != EWOULDBLOCK) {
      LogWarning(absl::StrCat("cannot lock ", folder.string(), " (", LastSystemError(),
                              "), so nothing keeps a second job out of it"));
      break;
    }
    if (tries == 0)
      throw InputError(folder.string(), " is in use by another job; stop it, or choose another ",
                       argument);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

bool FolderLock::Holds(const fs::path& folder) const {
  return !file_.valid() || IsOpenAs(folder / kFile, file_);
}

std::optional<fs::path> FolderLock::Whereabouts() const {
  std::error_code unknown;
  const fs::path folder =
      fs::read_symlink(absl::StrCat("/proc/self/fd/", file_.get()), unknown).parent_path();
  return Holds(folder) ? std::optional(folder) : std::nullopt;
}

}  // namespace lockstep
