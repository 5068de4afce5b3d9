#include "trainers/inference/answer_writer.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/csv_writer.h"
#include "trainers/data/tables/records.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// JSON may hold the controls from U+0080 to U+009F as they are, but a terminal would obey them.
std::string EscapeHighControls(std::string json) {
  for (size_t at = 0; (at = json.find('\xc2', at)) != std::string::npos; ++at) {
    if (const auto code = static_cast<uint8_t>(json[at + 1]); code < 0xa0)
      json.replace(at, 2, absl::StrFormat("\\u%04x", code));
  }
  return json;
}

Names Joined(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return Unique(std::move(first));
}

}  // namespace

AnswerWriter::AnswerWriter(fs::path out, const fs::path& input, bool overwrite)
    : out_(std::move(out)), is_csv_(out_.extension() == ".csv") {
  if (out_ == kStandardStream) {
    std::fflush(stdout);
    stream_.reset(fdopen(dup(STDOUT_FILENO), "w"));
    if (stream_ == nullptr || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
      FailToWrite("standard output");
    return;
  }
  if (!is_csv_ && out_.extension() != ".jsonl")
    throw InputError("cannot tell the format of ", out_.string(),
                     "; end its name in .csv or .jsonl, or give - for standard output");
  output_.emplace(std::vector{out_}, overwrite,
                  std::vector<fs::path>{input == kStandardStream ? "/dev/stdin" : input});
}

const Names& AnswerWriter::Start(const Names& own, const Names& added) {
  const Names all = Joined(own, added);
  own_ = last_names_ = own;
  keys_ = all;
  added_.assign(all.begin() + std::ssize(own), all.end());

  if (is_csv_) pending_ = CsvLine(Value::List(all.begin(), all.end()));
  return added_;
}

std::string AnswerWriter::CsvRow(const Names& names, const Value::List& cells,
                                 const Value::List& answer) const {
  Value::List row(own_.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const size_t column = i < own_.size() && own_[i] == names[i]
                              ? i
                              : std::ranges::find(own_, names[i]) - own_.begin();
    if (column == own_.size()) {
      throw BadRow("a row has the key ", Excerpt(names[i]),
                   ", which the first row lacks; end the output's name in .jsonl, or save the "
                   "rows to a file");
    }
    row[column] = cells[i];
  }
  row.insert(row.end(), answer.begin(), answer.end());
  return CsvLine(row);
}

std::string AnswerWriter::Line(const Names& names, const Value::List& cells,
                               const Value::List& answer) {
  if (is_csv_) return CsvRow(names, cells, answer);
  if (names != last_names_) keys_ = Joined(last_names_ = names, added_);
  Value::Dict row;
  for (const Value::List* values : {&cells, &answer}) {
    for (const Value& value : *values) row.emplace_back(keys_[row.size()], value);
  }
  return EscapeHighControls(ToJson(row)) + "\n";
}

std::string AnswerWriter::ErrorLine(const Names& names, const Value::List& cells,
                                    const std::string& cause) const {
  if (!is_csv_) {
    Value::Dict row;
    for (const std::string& key : Joined(names, {"error"}))
      row.emplace_back(key, row.size() < cells.size() ? cells[row.size()] : cause);
    return EscapeHighControls(ToJson(row)) + "\n";
  }
  Value::List known;
  for (const std::string& name : own_) {
    const size_t column = std::ranges::find(names, name) - names.begin();
    known.push_back(column < cells.size() ? cells[column] : Value());
  }
  Value::List answer(added_.size());
  answer.back() = cause;
  return CsvRow(own_, known, answer);
}

void AnswerWriter::Flush() {
  if (output_) {
    output_->Write(out_, pending_);
  } else if (std::fwrite(pending_.data(), 1, pending_.size(), stream_.get()) != pending_.size() ||
             std::fflush(stream_.get()) != 0) {
    FailToWrite("standard output");
  }
  pending_.clear();
}

void AnswerWriter::Finish() {
  Flush();
  if (output_) output_->Commit();
}

}  // namespace lockstep
