#include "trainers/data/text/text_rows.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/tables/open_records.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pairs.h"
#include "trainers/targets/class_list.h"

namespace lockstep {
namespace {

using Row = std::vector<std::string>;

bool IsBlank(std::string_view text) { return absl::StripAsciiWhitespace(text).empty(); }

// Returns text such as "premise and hypothesis among 'a', 'b'; name them with ...".
std::string TextsAmong(const Row& names, const ColumnNames& wanted) {
  return wanted.single_text
             ? "text among " + ColumnList(names) + "; name its column with --text_column"
             : "premise and hypothesis among " + ColumnList(names) +
                   "; name them with --premise_column, --hypothesis_column and --label_column, or "
                   "a single text with --text_column";
}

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
      throw InputError(place, row.line, " has a text that is longer than the limit of ",
                       kLongestText >> 20, " MB; shorten it");
    }
    if (!IsUtf8(text))
      throw InputError(place, row.line,
                       " is not UTF-8; name the file's encoding, as in --encoding=windows-1252");
  }
  sink.Add(row, place, skipped);
}

struct Layout {
  TableStart start;
  PairColumns columns;
  bool has_header = false;
};

Layout FindLayout(const TextFile& file, const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  if (wanted.single_text && wanted.premise == "0" && wanted.label.empty() &&
      file.path.extension() == ".txt")
    return {{{""}, {.delimiter = '\0', .quoting = false}, 1}, {}};
  std::optional<PairColumns> columns;
  const auto start_by = [&](auto find) {
    return FindTableStart(
        file, [&](const Row& row) { return (columns = find(row, format)).has_value(); });
  };
  if (const auto header = start_by(FindColumns)) return {*header, *columns, /*has_header=*/true};
  std::optional<TableStart> start = start_by(ColumnsWithoutHeader);
  if (!start) {
    throw InputError("no header names a ", TextsAmong(LikelyHeader(file), wanted));
  }
  // With no header, a title cannot be told from a faulty row, so every line is a row.
  start->line = 1;
  start->above.clear();
  return {*start, *columns};
}

// Moves past the first row of a table if it is a header whose names are unknown. Those do not say
// which column is which, unless they are pandas' numbers or the user has numbered the columns.
void SkipUnknownHeader(const TextFile& file, const Layout& layout, const PairFormat& format,
                       TableReader& table) {
  TableReader ahead(file, layout.start, /*start_is_header=*/false);
  Row first, second;
  if (!layout.start.dialect.quoting || !ahead.Next(first) || !ahead.Next(second) ||
      !IsUnknownHeader(first, second, layout.columns, format.scheme))
    return;
  const bool is_numbers = std::ranges::all_of(
      first, [i = 0](const std::string& name) mutable { return name == std::to_string(i++); });
  if (format.columns.premise.empty() && !is_numbers) {
    throw InputError("its first line is a faulty row, or a header that names no ",
                     TextsAmong(first, format.columns));
  }
  // Any short text, with any label, could be a row.
  const bool has_no_proof =
      layout.columns.label ? format.scheme.finds_classes() : format.columns.single_text;
  if (has_no_proof && !is_numbers) {
    throw InputError(
        "its first line, ", ColumnList(first),
        ", could be a header or a row; give the file a header, and use the columns' names");
  }
  table.Next(first);
  table.Skip(first);
}

SkippedLines ReadTable(const TextFile& file, const PairFormat& format, RowSink& sink) {
  const Layout layout = FindLayout(file, format);
  const auto& [start, found, has_header] = layout;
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
                          label_is_last ? columns.hypothesis + 1 : columns.label.value_or(0)});
  const auto could_be_row = [&](const Row& row) {
    return row.size() >= std::max(needed, found.label.value_or(0) + 1) &&
           !row[columns.premise].empty() && !row[columns.hypothesis].empty() &&
           (!found.label || format.scheme.Knows(row[*found.label]) ||
            row[*found.label].size() == 1);
  };

  TableReader table(file, start, has_header);
  SkipTitles(start, could_be_row, table.skipped());
  if (!has_header) {
    SkipUnknownHeader(file, layout, format, table);
    Row numbers;
    while (numbers.size() < width) numbers.push_back(std::to_string(numbers.size()));
    sink.NoteColumns(numbers, {}, columns);
  }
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
    for (int64_t i = 0; sink.wants_cells() && i < table.blank_rows(); ++i)
      Deliver({.line = table.line(), .cells = Value::List(width)}, "line ", format, sink,
              table.skipped());
    const std::string id(columns.id ? absl::StripAsciiWhitespace(row[*columns.id]) : "");
    Value::List cells;
    if (sink.wants_cells()) {
      cells.assign(row.begin(), row.end());
      cells.resize(width);
    }
    Deliver({table.line(), columns.id ? id : Value(), row[columns.premise], row[columns.hypothesis],
             columns.label ? std::string_view(row[*columns.label]) : "", std::move(cells),
             ClassCells(columns, [&](size_t column) { return row[column]; })},
            "line ", format, sink, table.skipped());
  }
  return table.skipped();
}

}  // namespace

bool TextRow::has_no_text() const { return IsBlank(premise) && IsBlank(hypothesis.value_or("")); }

std::string_view OrBlankText(std::string_view text) { return IsBlank(text) ? kBlankText : text; }

SkippedLines ReadRows(Records& rows, const PairFormat& format, RowSink& sink) {
  std::optional<PairColumns> columns;
  for (bool is_first = true; rows.Next(); is_first = false) {
    if (rows.has_new_keys()) {
      columns = FindColumns(rows.keys(), format);
      if (columns) {
        columns = UsedBy(sink, *columns);
      } else if (is_first || !sink.wants_cells()) {
        throw InputError(rows.place(), rows.line(), " has no ",
                         TextsAmong(rows.keys(), format.columns));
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
              rows.skipped());
      continue;
    }

    const Value label = columns->label ? rows.At(*columns->label) : Value();
    const bool takes_lists = format.scheme.kind == TargetKind::kMultiLabel;
    if (label.If<Value::Dict>() || (label.If<Value::List>() && !takes_lists)) {
      throw InputError(rows.place(), rows.line(), " has a list or an object for ",
                       rows.keys()[*columns->label], "; --multi_label takes a list of classes");
    }
    Deliver(
        {rows.line(), columns->id ? rows.At(*columns->id) : Value(), rows.Text(columns->premise),
         rows.Text(columns->hypothesis), label.IsNone() && takes_lists ? kNullCell : TextOf(label),
         std::move(cells), ClassCells(*columns, [&](size_t column) { return rows.At(column); })},
        rows.place(), format, sink, rows.skipped());
  }
  return rows.skipped();
}

SkippedLines ReadRows(const std::filesystem::path& path, const PairFormat& format, RowSink& sink) {
  const TextFile file(path, format.encoding);
  const std::unique_ptr<Records> rows = OpenRecords(file);
  return rows ? ReadRows(*rows, format, sink) : ReadTable(file, format, sink);
}

}  // namespace lockstep
