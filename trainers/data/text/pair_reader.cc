#include "trainers/data/text/pair_reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "trainers/data/tables/json_rows.h"
#include "trainers/data/tables/parquet_reader.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pair_collector.h"

namespace lockstep {
namespace {

using Row = std::vector<std::string>;

constexpr char kNameThem[] =
    "; name them with --premise_column, --hypothesis_column and --label_column";

std::string TextOf(const Value& value) {
  return value.IsNone() ? "" : value.If<std::string>() ? value.AsString() : ToJson(value);
}

PairSet ReadJson(const TextFile& file, int64_t first_line, const PairFormat& format) {
  PairCollector collector(format);
  JsonRows rows(file, first_line);
  std::optional<PairColumns> columns;
  while (rows.Next()) {
    if (rows.has_new_keys()) {
      columns = FindColumns(rows.keys(), format.columns);
      if (!columns) {
        throw InputError("line ", rows.line(), " has no premise and hypothesis among ",
                         ColumnList(rows.keys()), kNameThem);
      }
      Row values;
      for (size_t i = 0; i < rows.keys().size(); ++i) values.push_back(TextOf(rows.At(i)));
      collector.NoteColumns(rows.keys(), values, *columns);
    }
    collector.Add(rows.line(), columns->id ? rows.At(*columns->id) : Value(),
                  rows.Text(columns->premise), rows.Text(columns->hypothesis),
                  columns->label ? rows.Text(*columns->label) : "", rows.skipped());
  }
  return collector.Finish(rows.skipped());
}

PairSet ReadParquet(const std::filesystem::path& path, const PairFormat& format) {
  const auto reader = ParquetReader::Open(path);
  const Row names = reader->Names();
  std::optional<PairColumns> columns = FindColumns(names, format.columns);
  if (!columns)
    throw InputError("it has no premise and hypothesis among ", ColumnList(names), kNameThem);
  PairCollector collector(format);
  collector.NoteColumns(names, {}, *columns);
  collector.NoteClassNames(columns->label ? reader->ClassNames(*columns->label) : Row());
  SkippedLines skipped;
  int64_t number = 0;
  for (int group = 0; group < reader->groups(); ++group) {
    const Value::List premises = reader->Read(group, columns->premise);
    const auto read = [&](std::optional<size_t> column) {
      Value::List values = column ? reader->Read(group, *column) : Value::List(premises.size());
      if (values.size() != premises.size())
        throw InputError("its columns differ in length, so it is damaged");
      return values;
    };
    const Value::List hypotheses = read(columns->hypothesis);
    const Value::List labels = read(columns->label);
    const Value::List ids = read(columns->id);
    for (size_t i = 0; i < premises.size(); ++i) {
      collector.Add(++number, ids[i], TextOf(premises[i]), TextOf(hypotheses[i]), TextOf(labels[i]),
                    skipped);
    }
  }
  return collector.Finish(skipped);
}

struct Layout {
  TableStart start;
  PairColumns columns;
  bool has_header = false;
};

Layout FindLayout(const TextFile& file, const ColumnNames& wanted) {
  std::optional<PairColumns> columns;
  const auto start_by = [&](auto find) {
    return FindTableStart(
        file, [&](const Row& row) { return (columns = find(row, wanted)).has_value(); });
  };
  if (const auto header = start_by(FindColumns)) return {*header, *columns, /*has_header=*/true};
  std::optional<TableStart> start = start_by(ColumnsWithoutHeader);
  if (!start) {
    throw InputError("no header names a premise and a hypothesis among ",
                     ColumnList(LikelyHeader(file)), kNameThem);
  }
  // With no header, a title cannot be told from a faulty row, so every line is a row.
  start->line = 1;
  start->above.clear();
  return {*start, *columns};
}

// Moves past the first row of a table if it is a header whose names are unknown. Those do not say
// which column is which, unless they are pandas' numbers or the user has numbered the columns.
void SkipUnknownHeader(const TextFile& file, const Layout& layout, const ColumnNames& wanted,
                       TableReader& table) {
  TableReader ahead(file, layout.start, /*start_is_header=*/false);
  Row first, second;
  if (!ahead.Next(first) || !ahead.Next(second) || !IsUnknownHeader(first, second, layout.columns))
    return;
  if (wanted.premise.empty() && first != Row{"0", "1", "2"}) {
    throw InputError(
        "its first line is a faulty row, or a header that names no premise and hypothesis: ",
        ColumnList(first), kNameThem);
  }
  table.Next(first);
  table.Skip(first);
}

PairSet ReadTable(const TextFile& file, const PairFormat& format) {
  const Layout layout = FindLayout(file, format.columns);
  const auto& [start, columns, has_header] = layout;
  // GLUE's SNLI has rows of two widths, and the gold label is the last field of both.
  const bool label_is_last = start.dialect.delimiter == '\t' &&
                             columns.label == start.fields.size() - 1 &&
                             start.fields.back() == "gold_label";
  const size_t needed =
      1 + std::max({columns.premise, columns.hypothesis, columns.id.value_or(0),
                    label_is_last ? columns.hypothesis + 1 : columns.label.value_or(0)});
  const auto could_be_row = [&](const Row& row) {
    return row.size() >= std::max(needed, columns.label.value_or(0) + 1) &&
           !row[columns.premise].empty() && !row[columns.hypothesis].empty() &&
           (!columns.label || LabelNamed(row[*columns.label]) || row[*columns.label].size() == 1);
  };
  TableReader table(file, start, has_header);
  SkipTitles(start, could_be_row, table.skipped());
  if (!has_header) SkipUnknownHeader(file, layout, format.columns, table);
  PairCollector collector(format);
  bool noted = !has_header;
  for (Row row; table.Next(row);) {
    if (label_is_last && row.size() >= needed) {
      const std::string label = row.back();
      row.resize(start.fields.size());
      row.back() = label;
    }
    if (row.size() == 1 && row[0].starts_with("# ")) {
      table.Skip(row);
      continue;
    }
    table.CheckWidth(row, needed);
    if (!std::exchange(noted, true)) collector.NoteColumns(start.fields, row, columns);
    const std::string id(columns.id ? absl::StripAsciiWhitespace(row[*columns.id]) : "");
    collector.Add(table.line(), columns.id ? id : Value(), row[columns.premise],
                  row[columns.hypothesis], columns.label ? row[*columns.label] : "",
                  table.skipped());
  }
  return collector.Finish(table.skipped());
}

PairSet Read(const TextFile& file, const PairFormat& format) {
  if (ParquetReader::Recognizes(file.path)) return ReadParquet(file.path, format);
  const std::optional<int64_t> first_line = FindJson(file);
  return first_line ? ReadJson(file, *first_line, format) : ReadTable(file, format);
}

}  // namespace

PairSet ReadPairs(const std::filesystem::path& path, const PairFormat& format) {
  PairSet set = WhileUsing(path.string(), [&] { return Read({path, format.encoding}, format); });
  set.path = path;
  return set;
}

}  // namespace lockstep
