#include "trainers/inference/answer_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "models/io/atomic_file.h"
#include "trainers/data/tables/columns.h"

namespace lockstep {
namespace {

constexpr char kTemporary[] = "a temporary file";

}  // namespace

AnswerTable::AnswerTable(AnswerWriter& writer, const Target& target,
                         const std::vector<std::string>& paths, std::optional<int64_t> top_k)
    : writer_(writer),
      target_(target),
      paths_(paths),
      answer_columns_(target, top_k, "label"),
      columns_{"path"},
      lines_(paths.size()) {
  if (waiting_ == nullptr) FailToWrite(kTemporary);
  std::ranges::copy(answer_columns_.names(), std::back_inserter(columns_));
  columns_ = Unique(columns_);  // Two classes of a hub model may share a name.
  Names all = columns_;
  all.emplace_back("error");
  writer.Start(all, {});
}

void AnswerTable::Set(int64_t row, std::span<const double> outputs) {
  Value::List cells = answer_columns_.Cells(target_.Decide(outputs));
  cells.insert(cells.begin(), paths_[row]);
  Keep(row, columns_, cells);
}

void AnswerTable::SetError(int64_t row, const std::string& cause) {
  Names names(columns_.begin(), columns_.begin() + 1 + std::ssize(target_.Columns()));
  Value::List cells(names.size());
  cells[0] = paths_[row];
  names.emplace_back("error");
  cells.emplace_back(cause);
  Keep(row, names, cells);
}

void AnswerTable::Keep(int64_t row, const Names& names, const Value::List& cells) {
  const std::string line = writer_.Line(names, cells, {});
  lines_[row] = {std::ftell(waiting_.get()), line.size()};
  if (std::fwrite(line.data(), 1, line.size(), waiting_.get()) != line.size())
    FailToWrite(kTemporary);
}

void AnswerTable::Finish() {
  constexpr size_t kRowsAtOnce = 1024;
  for (size_t row = 0; row < lines_.size(); ++row) {
    std::string line(lines_[row].size, '\0');
    if (std::fseek(waiting_.get(), lines_[row].start, SEEK_SET) != 0 ||
        std::fread(line.data(), 1, line.size(), waiting_.get()) != line.size())
      FailToWrite(kTemporary);
    writer_.Write(line);
    if (row % kRowsAtOnce == 0) writer_.Flush();
  }
  writer_.Finish();
}

}  // namespace lockstep
