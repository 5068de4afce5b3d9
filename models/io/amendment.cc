#include "models/io/amendment.h"

#include <fcntl.h>

#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "distributed/base/activity.h"
#include "distributed/base/fields.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/file_text.h"
#include "models/io/atomic_file.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// The journal has a line for each block that differs: its offset, its old bytes and its new ones.
constexpr size_t kBlock = 256;
constexpr size_t kLongestJournal = 1 << 20;
constexpr size_t kChunk = 1 << 20;

fs::path JournalOf(const fs::path& path) { return path.string() + ".amending"; }

bool Fits(const FileDescriptor& file, const Fields& change) {
  if (change.size() != 3 || change[1].size() != change[2].size()) return false;
  std::string now(change[1].size(), '\0');
  if (pread(file.get(), now.data(), now.size(), NumberAt(change, 0)) != std::ssize(now))
    return false;
  for (size_t i = 0; i < now.size(); ++i) {
    if (now[i] != change[1][i] && now[i] != change[2][i]) return false;
  }
  return true;
}

}  // namespace

Amendment::Amendment(fs::path path) : path_(std::move(path)), file_(path_, std::ios::binary) {}

void Amendment::Write(std::string_view bytes) {
  while (!bytes.empty() && journal_.size() <= kLongestJournal) {
    const std::string_view chunk = bytes.substr(0, kChunk);
    old_.resize(chunk.size());
    if (!file_.read(old_.data(), std::ssize(old_))) return;
    for (size_t at = chunk == old_ ? chunk.size() : 0; at < chunk.size(); at += kBlock) {
      const std::string before = old_.substr(at, kBlock);
      const std::string after(chunk.substr(at, kBlock));
      if (before != after)
        journal_ += JoinFields({std::to_string(size_ + at), before, after}) + "\n";
    }
    size_ += std::ssize(chunk);
    bytes.remove_prefix(chunk.size());
    NoteProgress();
  }
}

bool Amendment::Commit() {
  if (!file_ || journal_.size() > kLongestJournal || file_.peek() != EOF ||
      fs::hard_link_count(path_) > 1) {
    return false;
  }
  WriteAtomically(JournalOf(path_), journal_);
  FinishAmendment(path_);
  return true;
}

void FinishAmendment(const fs::path& path) {
  std::error_code absent;
  if (!fs::exists(JournalOf(path), absent)) return;
  const FileDescriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!file.valid() && errno != ENOENT) FailToWrite(path);
  const std::string journal = FileText(JournalOf(path));
  std::vector<Fields> changes;
  for (const std::string_view line : absl::StrSplit(journal, '\n', absl::SkipEmpty())) {
    changes.push_back(SplitFields(line));
  }
  if (file.valid() &&
      std::ranges::all_of(changes, [&](const Fields& change) { return Fits(file, change); })) {
    for (const Fields& change : changes) {
      const std::string& bytes = change[2];
      if (pwrite(file.get(), bytes.data(), bytes.size(), NumberAt(change, 0)) !=
          std::ssize(bytes)) {
        FailToWrite(path);
      }
    }
    if (fsync(file.get()) != 0) FailToWrite(path);
  }
  fs::remove(JournalOf(path), absent);
}

}  // namespace lockstep
