#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_JSON_ROWS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_JSON_ROWS_H_

#include <optional>
#include <string>
#include <vector>

#include "models/io/json.h"
#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/skipped_lines.h"

namespace lockstep {

// Returns the line on which a file's JSON starts, below any title, or nothing for another table.
// Throws InputError if the file is empty.
std::optional<int64_t> FindJson(const TextFile& file);

// Reads a table whose rows are JSON objects: one on each line, in an array, or indented. Failures
// throw an InputError with the line and the cause.
class JsonRows {
 public:
  JsonRows(const TextFile& file, int64_t first_line);
  // Reads UTF-8 as it arrives. `next_chunk` is as for JsonRecords.
  explicit JsonRows(std::function<std::string_view()> next_chunk)
      : records_(std::move(next_chunk), kLongestLine) {}

  bool Next();

  const std::vector<std::string>& keys() const { return keys_; }
  // Returns true if the last row's keys are not those of the row before it.
  bool has_new_keys() const { return has_new_keys_; }
  const Value& At(size_t column) const { return row_.AsDict()[column].second; }
  // Returns "" for null, and throws for a list or an object.
  std::string Text(size_t column) const;

  int64_t line() const { return records_.line(); }
  SkippedLines& skipped() { return skipped_; }

 private:
  std::optional<LineReader> lines_;
  std::string blanks_;  // They stand for the title's lines, so that the parser counts those too.
  JsonRecords records_;
  SkippedLines skipped_;
  Value row_;
  std::vector<std::string> keys_;
  bool has_new_keys_ = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_JSON_ROWS_H_
