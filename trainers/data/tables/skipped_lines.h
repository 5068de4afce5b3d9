#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_SKIPPED_LINES_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_SKIPPED_LINES_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep {

// Counts the lines of a table that hold something and are not rows: titles, comments, totals and
// repeated headers. Every reader reports them.
class SkippedLines {
 public:
  void Add(int64_t line, std::string_view text);
  // Takes a sentence about another part of the file that is not read.
  void set_note(std::string note) { note_ = std::move(note); }

  int64_t count() const { return count_; }

  // Returns a sentence that follows the file's name, or "" if nothing was skipped.
  std::string Warning() const;

 private:
  int64_t count_ = 0;
  int64_t first_line_ = 0;
  std::string first_text_;
  std::string note_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_SKIPPED_LINES_H_
