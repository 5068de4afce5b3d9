#include "trainers/inference/answer_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "models/io/atomic_file.h"

namespace lockstep {
namespace {

constexpr size_t kMostColumns = 50;
constexpr size_t kBestOfMany = 5;
constexpr char kTemporary[] = "a temporary file";

}  // namespace

AnswerTable::AnswerTable(AnswerWriter& writer, const Target& target,
                         const std::vector<std::string>& paths)
    : writer_(writer), target_(target), paths_(paths), columns_{"path"}, lines_(paths.size()) {
  if (waiting_ == nullptr) FailToWrite(kTemporary);
  std::ranges::copy(target.Columns(), std::back_inserter(columns_));
  if (!target.AnswerClasses().empty()) columns_[1] = "label";
  if (lists_all()) {
    for (const std::string& name : target.AnswerClasses()) columns_.push_back("p_" + name);
  } else {
    for (size_t place = 2; place <= kBestOfMany; ++place)
      columns_.insert(columns_.end(),
                      {absl::StrCat("label_", place), absl::StrCat("probability_", place)});
  }
  columns_ = Unique(columns_);  // Two classes of a hub model may share a name.
  Names all = columns_;
  all.emplace_back("error");
  writer.Start(all, {});
}

bool AnswerTable::lists_all() const { return target_.AnswerClasses().size() <= kMostColumns; }

void AnswerTable::Set(int64_t row, std::span<const double> outputs) {
  auto [cells, probabilities, output] = target_.Decide(outputs);
  cells.insert(cells.begin(), paths_[row]);
  if (lists_all()) {
    for (const double probability : probabilities) cells.emplace_back(Rounded(probability));
  } else {
    for (size_t place = 2; place <= kBestOfMany; ++place) {
      probabilities[output] = -1;
      output = std::ranges::max_element(probabilities) - probabilities.begin();
      cells.insert(cells.end(), {target_.AnswerClasses()[output], Rounded(probabilities[output])});
    }
  }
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
