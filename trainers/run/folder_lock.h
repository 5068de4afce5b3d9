#ifndef LOCKSTEP_TRAINERS_RUN_FOLDER_LOCK_H_
#define LOCKSTEP_TRAINERS_RUN_FOLDER_LOCK_H_

#include <filesystem>
#include <optional>
#include <string_view>

#include "distributed/base/file_descriptor.h"

namespace lockstep {

// Creates a folder such as parent/moco-20240131-235959. A number is added if that name is taken.
std::filesystem::path CreateDatedFolder(const std::filesystem::path& parent, std::string_view name);

// Returns whether `path` still names the file that is open.
bool IsOpenAs(const std::filesystem::path& path, const FileDescriptor& file);

// Keeps other jobs out of a folder. The kernel releases it when the process ends, however it ends.
class FolderLock {
 public:
  static constexpr char kFile[] = ".lock";

  FolderLock() = default;
  // Throws InputError if another job has it, which advises to choose another `argument`.
  explicit FolderLock(const std::filesystem::path& folder,
                      std::string_view argument = "--output_dir");

  // Returns false if `folder` is not the one that was locked: that was deleted, renamed or
  // replaced.
  bool Holds(const std::filesystem::path& folder) const;

  // Returns where the locked folder is now, unless it was deleted.
  std::optional<std::filesystem::path> Whereabouts() const;

 private:
  FileDescriptor file_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_FOLDER_LOCK_H_
