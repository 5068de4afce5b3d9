#ifndef LOCKSTEP_MODELS_IO_AMENDMENT_H_
#define LOCKSTEP_MODELS_IO_AMENDMENT_H_

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace lockstep {

// Gives a large file a new content of the same size by writing only the few bytes that differ. They
// first go to a journal, PATH.amending, so a crash leaves either the old file or one that
// FinishAmendment completes.
class Amendment {
 public:
  explicit Amendment(std::filesystem::path path);

  // Takes the next part of the new content.
  void Write(std::string_view bytes);

  // Returns false, and changes nothing, if the file is missing, has another name, or differs in its
  // size or in too many places. Failures throw a std::runtime_error.
  bool Commit();

 private:
  std::filesystem::path path_;
  std::ifstream file_;
  int64_t size_ = 0;
  std::string old_;
  std::string journal_;
};

// Applies and removes the journal of `path`, if it has one. A journal that does not fit the file's
// bytes is only removed.
void FinishAmendment(const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_IO_AMENDMENT_H_
