#ifndef LOCKSTEP_TRAINERS_TEXT_PREDICT_PIPE_ROWS_H_
#define LOCKSTEP_TRAINERS_TEXT_PREDICT_PIPE_ROWS_H_
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "distributed/base/file_descriptor.h"
#include "models/io/value.h"
#include "trainers/data/tables/json_rows.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

// Reads JSON rows from a pipe as they arrive. A line that is no row throws a BadRow, and the next
// call goes on after it. An array, or indented JSON, cannot be read past a fault.
class PipeRows final : public Records {
 public:
  // `path` may be kStandardStream. `before_waiting` is called whenever the pipe is empty.
  PipeRows(const std::filesystem::path& path, std::function<void()> before_waiting);

  bool Next() override;
  const Value& At(size_t column) override { return rows_->At(column); }
  const char* place() const override { return "line "; }
  int64_t line() const override { return rows_->line(); }

  // Returns the keys and cells of the row that was read last, or none if that could not be parsed.
  std::pair<std::vector<std::string>, Value::List> LastRow();

 private:
  // Returns false at the end of the pipe.
  bool ReadMore();
  bool ReadLine();

  FileDescriptor pipe_;
  std::function<void()> before_waiting_;
  std::string buffer_;
  size_t position_ = 0;
  std::string text_;  // The parser reads this.
  int64_t lines_ = 0;
  bool is_started_ = false;
  bool is_one_text_ = false;
  bool has_row_ = false;
  std::optional<JsonRows> rows_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_PREDICT_PIPE_ROWS_H_
