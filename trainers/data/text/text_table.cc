#include "trainers/data/text/text_table.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/io/value.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/skipped_lines.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/table_survey.h"
#include "trainers/data/text/text_rows.h"

namespace lockstep {
namespace {

// Gives each row's cells the places that their names have among all of the table's columns.
class Batcher final : public RowSink {
 public:
  Batcher(std::vector<std::string> known, const std::function<void(TextTable::Rows&)>& use)
      : columns(std::move(known)), use_(use) {}

  bool wants_cells() const override { return true; }
  bool keeps_every_row() const override { return true; }

  void NoteColumns(const std::vector<std::string>& names,
                   const std::vector<std::string>& /*values*/,
                   const std::optional<PairColumns>& /*found*/) override {
    places_ = PlacesAmong(columns, names);
  }

  void Add(TextRow& row, std::string_view /*place*/, SkippedLines& /*skipped*/) override {
    constexpr size_t kMostRows = 4096, kMostBytes = 1 << 20;
    rows_.texts.emplace_back(row.premise);
    Value::List& cells = rows_.cells.emplace_back(columns.size());
    for (size_t i = 0; i < row.cells.size(); ++i) {
      bytes_ +=
          sizeof(Value) + (row.cells[i].If<std::string>() ? row.cells[i].AsString().size() : 0);
      cells[places_[i]] = std::move(row.cells[i]);
    }
    if (rows_.texts.size() == kMostRows || bytes_ >= kMostBytes) Flush();
  }

  // Returns the number of rows so far.
  int64_t Flush() {
    const int64_t end = rows_.first + std::ssize(rows_.texts);
    if (end > rows_.first) use_(rows_);
    rows_ = {end};
    bytes_ = 0;
    return end;
  }

  std::vector<std::string> columns;

 private:
  const std::function<void(TextTable::Rows&)>& use_;
  std::vector<size_t> places_;
  TextTable::Rows rows_;
  size_t bytes_ = 0;
};

}  // namespace

TextTable::TextTable(std::filesystem::path path, PairFormat format, const std::string& named)
    : path_(std::move(path)), format_(std::move(format)) {
  format_.columns.single_text = true;
  int64_t blank = 0;
  const std::function<void(Rows&)> count = [&](Rows& rows) {
    blank += std::ranges::count_if(rows.texts, IsBlank);
  };
  Batcher sink({}, count);
  const SkippedLines skipped = WhileUsing(path_.string(), [&] {
    constexpr int64_t kEnoughRows = 300;
    const TableSurvey first = TableSurvey::Read(path_, format_, kEnoughRows);
    RequireColumn(named, first.names, text_column_ = first.texts.premise);
    LogProgress(absl::StrCat("=> ", path_.string(), " gives ",
                             DescribeColumns(first.names, first.texts, format_)));
    return ReadRows(path_, format_, sink);
  });
  size_ = sink.Flush();
  columns_ = sink.columns;
  if (size_ == 0) throw InputError("cannot use ", path_.string(), ": it has no rows");
  if (!skipped.Warning().empty()) LogWarning(path_.string() + " " + skipped.Warning());
  if (blank > 0)
    LogWarning(absl::StrCat(path_.string(), " has no text in ", blank, " of its rows"));
}

std::optional<size_t> TextTable::Column(const std::string& given,
                                        std::initializer_list<std::string_view> usual) const {
  return WhileUsing(path_.string(), [&] {
    if (given.empty()) return FindColumn(columns_, usual);
    const std::optional<size_t> column = GivenColumn(given, columns_, columns_.size());
    RequireColumn(given, columns_, column.value_or(columns_.size()));
    return column;
  });
}

void TextTable::ForEach(const std::function<void(Rows&)>& use) const {
  Batcher sink(columns_, use);
  WhileUsing(path_.string(), [&] { return ReadRows(path_, format_, sink); });
  if (sink.Flush() != size_)
    throw InputError(path_.string(), " changed while it was read; try again");
}

}  // namespace lockstep
