#include "trainers/data/text/text_rows.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/nested_keys.h"
#include "trainers/data/tables/open_records.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/fasttext_rows.h"
#include "trainers/data/text/folder_rows.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/table_layout.h"
#include "trainers/targets/class_list.h"

namespace lockstep {
namespace {

using Row = std::vector<std::string>;

Row ClassCells(const PairColumns& columns, const auto& cell_at) {
  Row cells;
  for (const size_t column : columns.classes) cells.push_back(TextOf(cell_at(column)));
  return cells;
}

PairColumns UsedBy(const RowSink& sink, const PairColumns& columns) {
  return sink.wants_cells() ? PairColumns{columns.premise, columns.hypothesis} : columns;
}

void Deliver(TextRow row, std::string_view place, const PairFormat& format, RowSink& sink,
             SkippedLines& skipped) {
  if (format.columns.single_text) row.hypothesis.reset();
  for (const std::string_view text : {row.premise, row.hypothesis.value_or(""), row.label}) {
    if (text.size() > kLongestText) {
      throw BadRow(place, row.line, " has a text that is longer than the limit of ",
                   kLongestText >> 20, " MB; shorten it");
    }
    if (!IsUtf8(text))
      throw BadRow(place, row.line,
                   " is not UTF-8; name the file's encoding, as in --encoding=windows-1252");
  }
  sink.Add(row, place, skipped);
}

SkippedLines ReadTable(const TextFile& file, const PairFormat& format, RowSink& sink) {
  const auto [start, found, has_header] = FindLayout(file, format);
  const PairColumns columns = UsedBy(sink, found);
  const size_t width = start.fields.size();
  // GLUE's SNLI has rows of two widths, and the gold label is the last field of both.
  const bool label_is_last = start.dialect.delimiter == '\t' && found.label == width - 1 &&
                             start.fields.back() == "gold_label";
  // Lines of plain text would otherwise be cut at their first comma.
  const size_t needed =
      (format.columns.single_text && !has_header) || !columns.classes.empty()
          ? width
          : 1 + std::max({columns.premise, columns.hypothesis, columns.id.value_or(0),
                          columns.group.value_or(0),
                          label_is_last ? columns.hypothesis + 1 : columns.label.value_or(0)});
  const auto could_be_row = [&](const Row& row) {
    return row.size() >= std::max(needed, found.label.value_or(0) + 1) &&
           !row[columns.premise].empty() && !row[columns.hypothesis].empty() &&
           (!found.label || format.scheme.Knows(row[*found.label]) ||
            row[*found.label].size() == 1);
  };

  TableReader table(file, start, has_header);
  SkipTitles(start, could_be_row, table.skipped());
  // A header that is known only by its looks is reported, in case it is a row.
  if (has_header && !format.header &&
      (format.columns.premise.empty() ? format.role == TextRole::kAny
                                      : ColumnNumber(format.columns.premise).has_value()) &&
      std::ranges::none_of(start.fields, IsUsualColumnName) &&
      !GivenColumn(format.columns.label, start.fields, 0))
    table.skipped().Add(start.line, absl::StrJoin(start.fields, ","));
  if (!has_header) {
    Row numbers;
    while (numbers.size() < width) numbers.push_back(std::to_string(numbers.size()));
    sink.NoteColumns(numbers, {}, columns);
  }
  const auto deliver_blank_rows = [&] {
    const bool has_lines = start.dialect.delimiter == '\0' && sink.keeps_every_row();
    for (int64_t i = 0; i < table.blank_rows() + (has_lines ? table.empty_lines() : 0); ++i)
      Deliver({.line = table.line(), .cells = Value::List(width)}, "line ", format, sink,
              table.skipped());
  };
  bool noted = !has_header;
  for (Row row; table.Next(row);) {
    if (label_is_last && row.size() >= needed) {
      const std::string label = row.back();
      if (sink.wants_cells()) row.pop_back();
      row.resize(width);
      row.back() = label;
    }
    if (row.size() == 1 && needed > 1 && row[0].starts_with("# ")) {
      table.Skip(row);
      continue;
    }
    table.CheckWidth(row, needed);
    if (!std::exchange(noted, true)) sink.NoteColumns(start.fields, row, columns);
    if (sink.wants_cells()) deliver_blank_rows();
    const std::string id(columns.id ? absl::StripAsciiWhitespace(row[*columns.id]) : "");
    Value::List cells;
    if (sink.wants_cells()) {
      cells.assign(row.begin(), row.end());
      cells.resize(width);
    }
    Deliver({table.line(), columns.id ? id : Value(), row[columns.premise], row[columns.hypothesis],
             columns.label ? std::string_view(row[*columns.label]) : "", std::move(cells),
             ClassCells(columns, [&](size_t column) { return row[column]; }),
             columns.group ? row[*columns.group] : ""},
            "line ", format, sink, table.skipped());
  }
  if (noted && sink.keeps_every_row()) deliver_blank_rows();
  return table.skipped();
}

}  // namespace

bool IsBlank(std::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

bool TextRow::has_no_text() const { return IsBlank(premise) && IsBlank(hypothesis.value_or("")); }

std::string_view OrBlankText(std::string_view text) { return IsBlank(text) ? kBlankText : text; }

SkippedLines ReadRows(Records& records, PairFormat& format, RowSink& sink) {
  auto& [premise, hypothesis, label_column, id, single_text, group] = format.columns;
  NestedKeys rows(records,
                  {premise, hypothesis, label_column, id, group, single_text ? "data.text" : "",
                   sink.wants_cells() ? "" : kLabelStudioChoices});
  std::optional<PairColumns> columns;
  for (bool is_first = true; rows.Next(); is_first = false) {
    // Later rows may have their keys in another order, so a number counts among the first row's.
    for (std::string* given : {&premise, &hypothesis, &label_column, &id, &group}) {
      const std::optional<size_t> number = is_first ? ColumnNumber(*given) : std::nullopt;
      if (number && *number < rows.keys().size() && !ColumnNumber(rows.keys()[*number]))
        *given = rows.keys()[*number];
    }
    if (is_first || rows.has_new_keys()) {
      columns = FindColumns(rows.keys(), format);
      if (columns) {
        columns = UsedBy(sink, *columns);
      } else if (is_first || !sink.takes_rows_without_text()) {
        throw BadRow(rows.place(), rows.line(), " has no ",
                     MissingTexts(KeyPaths(records), format.columns));
      }
      // The values only help to find a label, and an unused column of Parquet may be large.
      const bool has_label = columns && columns->label;
      Row values(rows.keys().size());
      for (size_t i = 0; !has_label && i < values.size(); ++i) values[i] = TextOf(rows.At(i));
      sink.NoteColumns(rows.keys(), values, columns);
      if (has_label) sink.NoteClassNames(rows.ClassNames(*columns->label));
    }
    Value::List cells;
    for (size_t i = 0; sink.wants_cells() && i < rows.keys().size(); ++i)
      cells.push_back(rows.At(i));
    if (!columns) {
      Deliver({.line = rows.line(), .cells = std::move(cells)}, rows.place(), format, sink,
              records.skipped());
      continue;
    }

    const Value label = columns->label ? rows.At(*columns->label) : Value();
    const bool takes_lists = format.scheme.kind == TargetKind::kMultiLabel;
    if (label.If<Value::Dict>() != nullptr) {
      throw InputError(rows.place(), rows.line(), " has an object for ",
                       rows.keys()[*columns->label], "; the label's column must be one of ",
                       ColumnList(KeyPaths(records)));
    }
    const Value& second = rows.At(columns->hypothesis);
    const bool is_listed = sink.takes_listed_texts() && second.If<Value::List>() != nullptr;
    Deliver(
        {rows.line(), columns->id ? rows.At(*columns->id) : Value(), rows.Text(columns->premise),
         is_listed ? ToJson(second) : rows.Text(columns->hypothesis),
         label.IsNone() && takes_lists ? kNullCell : TextOf(label), std::move(cells),
         ClassCells(*columns, [&](size_t column) { return rows.At(column); }),
         columns->group ? TextOf(rows.At(*columns->group)) : ""},
        rows.place(), format, sink, records.skipped());
  }
  return records.skipped();
}

SkippedLines ReadRows(const std::filesystem::path& path, PairFormat format, RowSink& sink) {
  const TextFile file(path, format.encoding);
  std::error_code absent;
  std::unique_ptr<Records> rows =
      std::filesystem::is_directory(path, absent) ? OpenTextFolder(file) : OpenRecords(file);
  if (!rows) rows = OpenFastText(file);
  return rows ? ReadRows(*rows, format, sink) : ReadTable(file, format, sink);
}

}  // namespace lockstep
