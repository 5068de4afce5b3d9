#include "trainers/data/text/sentence_reader.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <regex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/plain_name.h"
#include "trainers/data/tables/skipped_lines.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/first_rows.h"
#include "trainers/data/text/pair_columns.h"
#include "trainers/data/text/pair_reader.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/data/text/sources.h"
#include "trainers/data/text/text_rows.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

PairFormat WithTarget(PairFormat format, TargetKind kind) {
  format.scheme.kind = kind;
  return format;
}

// Looks for a pair of texts, and then for a single one. `format` gets the columns that it finds.
FirstRows FindTexts(const std::filesystem::path& path, std::optional<RowKind> kind,
                    PairFormat& format) {
  ColumnNames& columns = format.columns;
  const bool is_single = kind == RowKind::kLabelled || kind == RowKind::kSentences;
  const bool is_open = !kind && columns.premise.empty() && columns.hypothesis.empty();
  columns.single_text |= is_single;
  format.role = TextRole::kQueries;

  FirstRows first;
  try {
    first = FirstRows::Read(path, format);
  } catch (const InputError&) {
    if (!is_open) throw;
    columns.single_text = true;
    try {
      first = FirstRows::Read(path, format);
    } catch (const InputError& error) {
      const bool lacks_columns = absl::StrContains(error.what(), "--text_column");
      throw InputError(
          error.what(),
          lacks_columns ? ", or a pair's with --anchor_column and --positive_column" : "");
    }
  }
  if (!first.has_header) return first;
  if (!columns.single_text) columns.hypothesis = first.names[first.texts.hypothesis];
  columns.premise = first.names[first.texts.premise];
  return first;
}

std::optional<size_t> LabelColumn(const FirstRows& first, const PairFormat& format,
                                  TargetKind kind) {
  const std::optional<PairColumns> columns = FindColumns(first.names, WithTarget(format, kind));
  return columns ? columns->label : std::nullopt;
}

bool HasOnly(const Names& cells, const std::set<std::string>& allowed) {
  return std::ranges::all_of(cells,
                             [&](const std::string& cell) { return allowed.contains(cell); });
}

// Pairs that do not match would otherwise be learned as matches.
void RefuseLikelyLabel(const FirstRows& first) {
  for (size_t i = 0; i < first.names.size(); ++i) {
    const Names& cells = first.cells[i];
    const bool is_switch = HasOnly(cells, {"0", "1", "true", "false", "True", "False"}) &&
                           std::ranges::count(cells, cells.at(0)) < std::ssize(cells);
    const std::string name = PlainName(first.names[i]);
    const bool is_named_so =
        std::ranges::any_of(std::array{"label", "score", "sim", "rating"},
                            [&](const char* word) { return absl::StrContains(name, word); });
    if ((!is_switch && !is_named_so) || i == first.texts.premise || i == first.texts.hypothesis)
      continue;
    throw InputError(DescribeColumn(first.names, i),
                     " may say how well each pair matches; name it with --label_column, or give "
                     "--data_kind=pairs if all pairs match");
  }
}

RowKind KindOf(const FirstRows& first, const SentenceFormat& format) {
  const PairFormat& table = format.table;
  if (table.columns.single_text) {
    const auto label = LabelColumn(first, table, TargetKind::kClasses);
    return label && !HasOnly(first.cells[*label], {""}) ? RowKind::kLabelled : RowKind::kSentences;
  }
  if (!first.has_header && table.columns.premise.empty())
    return RowKind::kNli;  // Its labels showed the columns.

  const auto label = LabelColumn(first, table, TargetKind::kNli);
  const auto score = LabelColumn(first, table, TargetKind::kRegression);
  const bool is_nli =
      label && (PlainName(table.columns.hypothesis) == "hypothesis" || !table.label_order.empty() ||
                std::ranges::any_of(first.cells[*label], [&](const std::string& cell) {
                  return table.scheme.IsLabelWord(cell);
                }));
  if (is_nli && !(format.is_evaluated && score && score != label)) return RowKind::kNli;
  if (!score) {
    RefuseLikelyLabel(first);
    return RowKind::kPairs;
  }
  const Names& cells = first.cells[*score];
  if (score == label && !format.is_evaluated && HasOnly(cells, {"-1", "0", "1", "2"}) &&
      std::ranges::count(cells, "2") > 0)
    throw InputError(
        "its labels 0, 1 and 2 may be NLI's or scores; give --data_kind=nli or --data_kind=scored");
  return RowKind::kScored;
}

void NoteLeftOut(int64_t rows, const char* reason, SentenceSet& set) {
  if (rows > 0)
    set.warnings.push_back(
        absl::StrCat("has ", rows, " rows with ", reason, ", which are left out"));
}

// Reads pairs that match, with any hard negatives. A JSON or Parquet cell may list several.
class PairSink final : public RowSink {
 public:
  PairSink(const SentenceFormat& format, TextPool& pool) : format_(format), pool_(pool) {}

  bool wants_cells() const override { return true; }

  void NoteColumns(const Names& names, const Names& /*values*/,
                   const std::optional<PairColumns>& found) override {
    static const std::regex kNegatives(R"((hard_?)?neg(ative)?s?_?\d*)");
    negatives_.clear();
    Names described;
    for (size_t i = 0; i < names.size(); ++i) {
      const auto is_given = [&](const std::string& given) { return IsColumn(given, names, i); };
      if (format_.negative_columns.empty()
              ? !std::regex_match(PlainName(names[i]).substr(0, 100), kNegatives)
              : std::ranges::none_of(format_.negative_columns, is_given))
        continue;
      negatives_.push_back(i);
      described.push_back(names[i]);
    }
    if (!found || !set_.reading.empty()) return;
    if (negatives_.size() < format_.negative_columns.size() && !format_.is_evaluated)
      throw InputError("it lacks a column of --negative_column among ", ColumnList(names));
    set_.reading =
        absl::StrCat("the anchor from ", DescribeColumn(names, found->premise),
                     ", the positive from ", DescribeColumn(names, found->hypothesis),
                     described.empty() ? "" : ", hard negatives from " + ColumnList(described));
  }

  void Add(TextRow& row, std::string_view /*place*/, SkippedLines& /*skipped*/) override {
    if (IsBlank(row.premise) || IsBlank(row.hypothesis.value_or(""))) {
      ++blank_;
      return;
    }
    Example example{pool_.Add(row.premise), {pool_.Add(*row.hypothesis)}};
    std::set<int32_t> seen = {example.anchor, example.positives[0]};
    for (const size_t column : negatives_) {
      const Value& cell = row.cells[column];
      for (const Value& each :
           cell.If<Value::List>() != nullptr ? cell.AsList() : Value::List(1, cell)) {
        if (each.If<Value::Dict>() != nullptr || !IsUtf8(TextOf(each)))
          throw InputError("line ", row.line, " has a negative that is not a text in UTF-8");
        if (IsBlank(TextOf(each))) continue;
        const int32_t text = pool_.Add(TextOf(each));
        if (seen.insert(text).second) example.negatives.push_back(text);
      }
    }
    set_.examples.push_back(std::move(example));
  }

  SentenceSet Finish(const SkippedLines& skipped) {
    if (!skipped.Warning().empty()) set_.warnings.push_back(skipped.Warning());
    NoteLeftOut(blank_, "a blank text", set_);
    return std::move(set_);
  }

 private:
  const SentenceFormat& format_;
  TextPool& pool_;
  SentenceSet set_;
  std::vector<size_t> negatives_;
  int64_t blank_ = 0;
};

// Takes scored pairs, labelled texts or sentences. A single text counts once in each class.
SentenceSet OfRows(const PairSet& rows, RowKind kind, TextPool& pool) {
  SentenceSet set{.kind = kind};
  std::set<std::pair<int32_t, double>> seen;
  int64_t unusable = 0;
  for (const Pair& row : rows.rows) {
    if (row.has_blank_text() || (kind != RowKind::kSentences && !row.has_label())) {
      ++unusable;
      continue;
    }
    Example example{.anchor = pool.Add(row.premise()),
                    .label = kind == RowKind::kSentences ? 0 : row.target};
    if (kind == RowKind::kScored) example.positives = {pool.Add(row.hypothesis())};
    if (kind == RowKind::kScored || seen.emplace(example.anchor, example.label).second)
      set.examples.push_back(std::move(example));
  }
  NoteLeftOut(unusable, kind == RowKind::kSentences ? "a blank text" : "a blank text or no label",
              set);
  return set;
}

SentenceSet ReadAs(const std::filesystem::path& path, RowKind kind, const SentenceFormat& format,
                   TextPool& pool) {
  if (kind == RowKind::kPairs) {
    PairSink sink(format, pool);
    return WhileUsing(path.string(),
                      [&] { return sink.Finish(ReadRows(path, format.table, sink)); });
  }
  const TargetKind target = kind == RowKind::kNli      ? TargetKind::kNli
                            : kind == RowKind::kScored ? TargetKind::kRegression
                                                       : TargetKind::kClasses;
  const PairSet rows = ReadPairs(path, WithTarget(format.table, target));
  SentenceSet set = WhileUsing(path.string(), [&] {
    return kind == RowKind::kNli ? SentenceSet::OfNli(rows, pool) : OfRows(rows, kind, pool);
  });
  set.reading = rows.reading;
  set.warnings.insert(set.warnings.end(), rows.warnings.begin(), rows.warnings.end());
  return set;
}

}  // namespace

SentenceSet ReadSentences(const Source& source, SentenceFormat format, TextPool& pool) {
  const ColumnNames named = format.table.columns;
  const RowKind kind = WhileUsing(source.path.string(), [&] {
    const FirstRows first = FindTexts(source.path, format.kind, format.table);
    if (!format.is_evaluated) {
      RequireColumn(named.premise, first.names, first.texts.premise);
      RequireColumn(named.hypothesis, first.names, first.texts.hypothesis);
      RequireColumn(
          named.label, first.names,
          LabelColumn(first, format.table, TargetKind::kClasses).value_or(first.names.size()));
    }
    return format.kind ? *format.kind : KindOf(first, format);
  });

  SentenceSet set = ReadAs(source.path, kind, format, pool);
  set.name = source.name;
  if (set.examples.empty()) {
    throw InputError("cannot use ", source.path.string(),
                     ": each row has a blank text or no label; it gives ", set.reading);
  }
  return set;
}

}  // namespace lockstep
