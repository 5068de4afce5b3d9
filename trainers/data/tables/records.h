#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_RECORDS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_RECORDS_H_

#include <memory>
#include <string>
#include <vector>

#include "distributed/base/input_error.h"
#include "models/io/value.h"
#include "trainers/data/tables/skipped_lines.h"

namespace lockstep {

// It is the InputError of one row, after which the next can still be read.
struct BadRow : InputError {
  using InputError::InputError;
};

// The rows of a table whose cells have names and types: JSON, Parquet and the like. Failures throw
// an InputError with the cause, to which the caller adds the file's name.
class Records {
 public:
  virtual ~Records() = default;

  virtual bool Next() = 0;

  virtual const Value& At(size_t column) = 0;
  // Returns "" for null, and throws for a list or an object.
  std::string Text(size_t column);
  // Returns what a column's numbers mean, if Hugging Face's `datasets` wrote it as a ClassLabel.
  virtual std::vector<std::string> ClassNames(size_t /*column*/) const { return {}; }

  // Returns the cell with those names in place of its numbers.
  Value Named(size_t column);

  const std::vector<std::string>& keys() const { return keys_; }
  // Returns true if the last row's keys are not those of the row before it.
  bool has_new_keys() const { return has_new_keys_; }

  // A message names the last row by these two, as in "line 7" or "row 7".
  virtual const char* place() const = 0;
  virtual int64_t line() const = 0;
  SkippedLines& skipped() { return skipped_; }

 protected:
  std::vector<std::string> keys_;
  bool has_new_keys_ = false;
  SkippedLines skipped_;

 private:
  std::vector<std::vector<std::string>> class_names_;  // By column.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_RECORDS_H_
