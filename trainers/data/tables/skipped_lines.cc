#include "trainers/data/tables/skipped_lines.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/printable.h"

namespace lockstep {

void SkippedLines::Add(int64_t line, std::string_view text) {
  if (count_++ > 0 && line > first_line_) return;
  first_line_ = line;
  first_text_ = Excerpt(text);
}

std::string SkippedLines::Warning() const {
  if (count_ == 0) return note_;
  return absl::StrCat(note_, note_.empty() ? "has " : ", and has ", count_,
                      count_ == 1
                          ? " line that is no row, and is passed over: line "
                          : " lines that are no rows, and are passed over: the first is line ",
                      first_line_, ", ", first_text_);
}

}  // namespace lockstep
