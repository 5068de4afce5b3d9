#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_ZIP_ARCHIVE_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_ZIP_ARCHIVE_H_
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct archive;

namespace lockstep {

// Reads the files of a zip archive, one after another. Failures throw an InputError with the cause,
// to which the caller adds the archive's name.
class ZipArchive {
 public:
  static bool IsOne(const std::filesystem::path& path);

  explicit ZipArchive(const std::filesystem::path& path);

  // Moves to the next file, past folders and what macOS adds, and returns its name.
  std::optional<std::string> Next();

  // Moves on to the file of this name. Returns false if none follows.
  bool Find(std::string_view name);

  // Returns the next `most` bytes of that file, or fewer at its end.
  std::string Read(size_t most);

 private:
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_ZIP_ARCHIVE_H_
