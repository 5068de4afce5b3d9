#include "trainers/data/text/table_layout.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/line_reader.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/targets/class_names.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

using Row = std::vector<std::string>;

bool IsSentence(const std::string& text) {
  return std::ranges::count(text, ' ') > 1 || text.ends_with('.') || text.size() > 30;
}

// pandas numbers the columns that have no names, and leaves its index blank.
bool IsNumbering(const Row& row) {
  const size_t index = row[0].empty() ? 1 : 0;
  for (size_t i = index; i < row.size(); ++i) {
    if (row[i] != std::to_string(i - index)) return false;
  }
  return row.size() > index;
}

// Returns the first few rows of the table that are as wide as its first.
std::vector<Row> FirstRows(const TextFile& file, const TableStart& start) {
  constexpr size_t kEnough = 20;
  TableReader table(file, start, /*start_is_header=*/false);
  std::vector<Row> rows = {start.fields};
  Row row;
  table.Next(row);
  for (size_t i = 0; i < kEnough && table.Next(row); ++i) {
    if (row.size() == start.fields.size()) rows.push_back(row);
  }
  return rows;
}

// Returns whether the first of the rows is a header, or nothing if they do not show that.
std::optional<bool> IsHeader(const std::vector<Row>& rows, const PairColumns& columns,
                             const LabelScheme& scheme) {
  const Row& first = rows[0];
  const auto below = std::span(rows).subspan(1);
  const auto has_sentence = [&](const Row& row) {
    return IsSentence(row[columns.premise]) || IsSentence(row[columns.hypothesis]);
  };
  const auto names_numbers = [&](size_t i) {
    return i != columns.premise && i != columns.hypothesis && !below.empty() && !first[i].empty() &&
           !IsNumber(first[i]) && !MarksMissing(first[i]) &&
           std::ranges::all_of(below, [&](const Row& row) { return IsNumber(row[i]); });
  };
  bool has_name_of_numbers = false;
  for (size_t i = 0; i < first.size(); ++i) has_name_of_numbers |= names_numbers(i);
  // A survey's header has its questions.
  if (has_sentence(first)) return has_name_of_numbers ? std::nullopt : std::optional(false);
  if (IsNumbering(first)) {
    const bool texts_are_numbers =
        std::ranges::any_of(below, [&](const Row& row) { return IsNumber(row[columns.premise]); });
    return texts_are_numbers ? std::nullopt : std::optional(true);
  }
  const int64_t usual_names = std::ranges::count_if(first, IsUsualColumnName);
  if (usual_names >= std::min<int64_t>(2, std::ssize(first))) return true;

  bool has_number = false;
  for (size_t i = 0; i < first.size(); ++i) {
    if (i == columns.premise || i == columns.hypothesis || below.empty()) continue;
    if (std::ranges::any_of(
            below, [&](const Row& row) { return !first[i].empty() && row[i] == first[i]; }))
      return false;
    has_number |= IsNumber(first[i]);
  }
  if (has_number != has_name_of_numbers) return has_name_of_numbers;

  const bool above_sentences = !below.empty() && has_sentence(below[0]);
  if (columns.label && !scheme.finds_classes()) {
    // A header may call its label column "c", which is also one of NLI's labels.
    const std::string& label = first[*columns.label];
    return !scheme.Knows(label) ||
           (scheme.kind == TargetKind::kNli && above_sentences && label.size() == 1 &&
            absl::ascii_isalpha(label[0]) && below[0][*columns.label].size() > 1);
  }
  // Any short text, with any label, could be a row.
  const bool is_pair = columns.premise != columns.hypothesis;
  if (is_pair && !columns.label) return above_sentences;
  return above_sentences || usual_names > 0 || columns.label ? std::nullopt : std::optional(false);
}

// With no header, a title cannot be told from a faulty row, so every line is a row.
TableLayout WithoutHeader(TableStart start, PairColumns columns) {
  start.line = 1;
  start.above.clear();
  return {std::move(start), std::move(columns)};
}

// Takes a table whose texts the user has given by their numbers.
TableLayout ByNumbers(const TextFile& file, const PairFormat& format) {
  const auto& [premise, hypothesis, label, id, single_text, group] = format.columns;
  size_t last = 0;
  for (const std::string& given : {premise, hypothesis, label, group})
    last = std::max(last, ColumnNumber(given).value_or(0));
  const std::optional<TableStart> start = FindStartByShape(file, last + 1);
  if (!start) {
    throw InputError("its lines have no column ", last, ", counted from 0, as in ",
                     ColumnList(LikelyHeader(file)), "; put a tab or a comma between the fields");
  }
  const std::optional<PairColumns> unnamed = FindColumns(Row(start->fields.size()), format);
  if (!unnamed) throw InputError("both texts are given as column ", premise, "; give each its own");

  const bool names_label =
      !label.empty() && label.find_first_not_of("0123456789,") != std::string::npos;
  std::optional<bool> is_header = format.header;
  if (!is_header && names_label &&
      GivenColumn(label.substr(0, label.find(',')), start->fields, start->fields.size()))
    is_header = true;
  if (!is_header) is_header = IsHeader(FirstRows(file, *start), *unnamed, format.scheme);
  if (!is_header) {
    throw InputError("its first line, ", ColumnList(start->fields),
                     ", could be a header or a row; say which with --header or --noheader");
  }
  if (!*is_header) return WithoutHeader(*start, *unnamed);
  return {*start, FindColumns(start->fields, format).value(), /*has_header=*/true};
}

// Takes a row of NLI with a premise and a hypothesis, and the label last, as in SciTail, or first.
std::optional<PairColumns> ByLabels(const Row& row, const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  if (row.size() != 3 || row[2].empty() || wanted.single_text ||
      format.scheme.kind != TargetKind::kNli)
    return std::nullopt;
  // A number that comes first could be an id.
  const bool is_last = ColumnNumber(wanted.label) != 0 && format.scheme.Knows(row[2]);
  if (!is_last && !format.scheme.IsLabelWord(row[0])) return std::nullopt;
  const PairColumns columns = is_last ? PairColumns{0, 1, 2} : PairColumns{1, 2, 0};
  const auto agrees = [](const std::string& given, size_t column) {
    return ColumnNumber(given).value_or(column) == column;
  };
  return agrees(wanted.premise, columns.premise) && agrees(wanted.hypothesis, columns.hypothesis) &&
                 agrees(wanted.label, is_last ? 2 : 0)
             ? std::optional(columns)
             : std::nullopt;
}

}  // namespace

std::string MissingTexts(const Row& names, const ColumnNames& wanted) {
  const std::string among = " among " + ColumnList(names);
  if (wanted.premise.empty() && wanted.hypothesis.empty()) {
    return wanted.single_text ? "text" + among + "; name its column with --text_column"
                              : "premise and hypothesis" + among +
                                    "; name them with --premise_column and --hypothesis_column, or "
                                    "a single text with --text_column";
  }
  return absl::StrCat(wanted.single_text ? "text " : "premise ", Excerpt(wanted.premise),
                      wanted.single_text ? "" : " and hypothesis " + Excerpt(wanted.hypothesis),
                      among, "; give the name or the number, from 0, of one of those");
}

TableLayout FindLayout(const TextFile& file, const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  if (wanted.single_text && wanted.premise == "0" && wanted.label.empty() &&
      file.path.extension() == ".txt")
    return {{{""}, {.delimiter = '\0', .quoting = false}, 1}, {}, format.header.value_or(false)};
  if (ColumnNumber(wanted.premise) && (wanted.single_text || ColumnNumber(wanted.hypothesis)))
    return ByNumbers(file, format);

  std::optional<PairColumns> columns;
  const auto start_by = [&](auto find) {
    return FindTableStart(
        file, [&](const Row& row) { return (columns = find(row, format)).has_value(); });
  };
  if (const auto header = format.header == false ? std::nullopt : start_by(FindColumns))
    return {*header, columns.value(), /*has_header=*/true};
  const std::optional<TableStart> start = start_by(ByLabels);
  if (!start) throw InputError("no header names a ", MissingTexts(LikelyHeader(file), wanted));

  TableLayout layout = WithoutHeader(*start, columns.value());
  Row first;
  if (!TableReader(file, layout.start, /*start_is_header=*/false).Next(first) || first.size() != 3)
    return layout;
  layout.start.fields = first;
  layout.has_header = format.header.value_or(
      IsHeader(FirstRows(file, layout.start), layout.columns, format.scheme).value_or(false));
  // Names that are unknown do not say which column is which.
  if (layout.has_header && !IsNumbering(first))
    throw InputError("its first line is a faulty row, or a header that names no ",
                     MissingTexts(first, wanted));
  if (layout.has_header) layout.start.line = start->line;
  return layout;
}

}  // namespace lockstep
