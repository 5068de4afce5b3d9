#include "trainers/text/predict/pipe_rows.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "models/io/value.h"
#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/records.h"
#include "trainers/inference/answer_writer.h"

namespace lockstep {

PipeRows::PipeRows(const std::filesystem::path& path, std::function<void()> before_waiting)
    : pipe_(path == kStandardStream ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      before_waiting_(std::move(before_waiting)) {}

bool PipeRows::ReadMore() {
  if (pollfd input{.fd = pipe_.get(), .events = POLLIN}; poll(&input, 1, 0) == 0) before_waiting_();
  std::string chunk(1 << 16, '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(read(pipe_.get(), chunk.data(), chunk.size()));
  if (size < 0) throw InputError(LastSystemError());
  buffer_.erase(0, std::exchange(position_, 0)).append(chunk, 0, size);
  return size > 0;
}

// Moves the next line into `text_`. An array may be one line of any length, so it is left to
// stream.
bool PipeRows::ReadLine() {
  bool is_too_long = false;
  size_t searched = position_, end = 0;
  while ((end = buffer_.find('\n', searched)) == std::string::npos) {
    if (!is_started_ && buffer_.find('[') < buffer_.find('{')) break;
    if (buffer_.size() - position_ > kLongestLine) {
      is_too_long = true;
      position_ = buffer_.size();
    }
    searched = buffer_.size() - position_;
    if (!ReadMore()) break;
  }
  if (position_ == buffer_.size() && !is_too_long) return false;
  end = end == std::string::npos ? buffer_.size() : end + 1;
  text_ = buffer_.substr(position_, end - position_);
  position_ = end;
  ++lines_;
  if (is_too_long)
    throw BadRow("line ", lines_, " is longer than the limit of ", kLongestLine >> 20, " MB");
  return true;
}

bool PipeRows::Next() {
  has_row_ = false;
  while (true) {
    try {
      has_row_ = rows_ && rows_->Next();
    } catch (const InputError& error) {
      if (is_one_text_) throw;
      rows_.reset();
      throw BadRow(error.what());
    }
    if (has_row_) break;
    rows_.reset();
    if (is_one_text_ || !ReadLine()) return false;

    if (!is_started_) {
      text_ = std::string(absl::StripPrefix(text_, "\ufeff"));
      const std::string_view start = absl::StripAsciiWhitespace(text_);
      if (start.empty()) continue;
      if (start[0] != '{' && start[0] != '[')
        throw InputError("a pipe carries JSON lines; save a table of any other format to a file");
      is_started_ = true;
      is_one_text_ = start[0] == '[' || start.ends_with('{') || start.ends_with(',');
    }
    if (!is_one_text_) absl::StripTrailingAsciiWhitespace(&text_);
    rows_.emplace(
        [this, is_first = true]() mutable -> std::string_view {
          if (std::exchange(is_first, false)) return text_;
          if (!is_one_text_ || (position_ == buffer_.size() && !ReadMore())) return {};
          return std::string_view(buffer_).substr(std::exchange(position_, buffer_.size()));
        },
        lines_);
  }
  has_new_keys_ = keys_ != rows_->keys() || keys_.empty();
  keys_ = rows_->keys();
  return true;
}

std::pair<std::vector<std::string>, Value::List> PipeRows::LastRow() {
  Value::List cells;
  while (has_row_ && cells.size() < keys_.size()) cells.push_back(At(cells.size()));
  return {has_row_ ? keys_ : std::vector<std::string>(), cells};
}

}  // namespace lockstep
