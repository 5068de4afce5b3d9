#include "trainers/data/text/sentence_layout.h"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "distributed/base/input_error.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/plain_name.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/table_survey.h"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

PairFormat WithTarget(PairFormat format, TargetKind kind) {
  format.scheme.kind = kind;
  return format;
}

bool LacksTextColumns(const InputError& error) {
  return absl::StrContains(error.what(), "--text_column");
}

// Looks for a pair of texts, and then for a single one. `format` gets the columns that it finds.
TableSurvey FindTexts(const std::filesystem::path& path, std::optional<RowKind> kind,
                      PairFormat& format) {
  ColumnNames& columns = format.columns;
  const bool is_open = !kind && columns.premise.empty() && columns.hypothesis.empty();
  columns.single_text |= kind == RowKind::kLabelled || kind == RowKind::kSentences;
  format.role = TextRole::kQueries;

  TableSurvey survey;
  try {
    survey = TableSurvey::Read(path, format);
  } catch (const InputError& of_pairs) {
    if (!is_open || !LacksTextColumns(of_pairs)) throw;
    columns.single_text = true;
    try {
      survey = TableSurvey::Read(path, format);
    } catch (const InputError& error) {
      if (!LacksTextColumns(error)) throw;
      throw InputError(error.what(), ", or a pair's with --anchor_column and --positive_column");
    }
  }
  if (!survey.has_header) return survey;
  if (!columns.single_text) columns.hypothesis = survey.names[survey.texts.hypothesis];
  columns.premise = survey.names[survey.texts.premise];
  return survey;
}

std::optional<size_t> LabelColumn(const TableSurvey& survey, const PairFormat& format,
                                  TargetKind kind) {
  const std::optional<PairColumns> columns = FindColumns(survey.names, WithTarget(format, kind));
  return columns ? columns->label : std::nullopt;
}

Names NegativeColumns(const Names& names, const SentenceFormat& format) {
  static const std::regex kUsual(R"((hard_?)?neg(ative)?s?(_?(passage|document|text)s?)?_?\d*)");
  const Names& given = format.negative_columns;
  Names found;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto is_this = [&](const std::string& name) { return IsColumn(name, names, i); };
    if (given.empty() ? std::regex_match(PlainName(names[i]).substr(0, 100), kUsual)
                      : std::ranges::any_of(given, is_this))
      found.push_back(names[i]);
  }
  if (found.size() < given.size() && !format.is_evaluated)
    throw InputError("it lacks a column of --negative_column among ", ColumnList(names));
  return found;
}

bool HasOnly(const std::set<std::string>& values, const std::set<std::string>& allowed) {
  return std::ranges::includes(allowed, values);
}

// Pairs that do not match would otherwise be learned as matches.
void RefuseLikelyLabel(const TableSurvey& survey) {
  for (size_t i = 0; i < survey.names.size(); ++i) {
    std::set<std::string> values;
    for (const std::string& value : survey.values[i]) values.insert(absl::AsciiStrToLower(value));
    const bool is_switch =
        values.size() > 1 &&
        HasOnly(values, {"-1", "0", "1", "0.0", "1.0", "true", "false", "yes", "no", "y", "n"});
    const std::string name = PlainName(survey.names[i]);
    const bool is_named_so = std::ranges::any_of(
        std::array{"label", "score", "sim", "rating", "relevance", "match", "duplicate"},
        [&](const char* word) { return absl::StrContains(name, word); });
    if ((!is_switch && !is_named_so) || i == survey.texts.premise || i == survey.texts.hypothesis)
      continue;
    throw InputError(DescribeColumn(survey.names, i),
                     " may say how well each pair matches; name it with --label_column, or give "
                     "--data_kind=pairs if all pairs match");
  }
}

// Of a table with both NLI's labels and scores, the labels train and the scores evaluate.
RowKind DetectKind(const TableSurvey& survey, const PairFormat& table, bool has_negatives,
                   const SentenceFormat& format) {
  if (table.columns.single_text) {
    const auto label = LabelColumn(survey, table, TargetKind::kClasses);
    return label && !survey.values[*label].empty() ? RowKind::kLabelled : RowKind::kSentences;
  }
  // Without a header or numbers for its columns, a table was recognised by NLI's labels.
  if (!survey.has_header && table.columns.premise.empty()) return RowKind::kNli;

  const auto label = LabelColumn(survey, table, TargetKind::kNli);
  const auto score = LabelColumn(survey, table, TargetKind::kRegression);
  const bool is_nli =
      label && (PlainName(table.columns.hypothesis) == "hypothesis" || !table.label_order.empty() ||
                std::ranges::any_of(survey.values[*label], [&](const std::string& value) {
                  return table.scheme.IsLabelWord(value);
                }));
  if (is_nli && !(format.is_evaluated && score && score != label)) return RowKind::kNli;
  if (!score) {
    if (format.kind != RowKind::kPairs) RefuseLikelyLabel(survey);
    return RowKind::kPairs;
  }

  if (has_negatives) {
    if (format.kind == RowKind::kPairs || format.kind == RowKind::kScored) return *format.kind;
    throw InputError(
        "it has both hard negatives and scores; give --data_kind=pairs or --data_kind=scored");
  }
  const std::set<std::string>& values = survey.values[*score];
  if (score != label || !values.contains("2") || !HasOnly(values, {"-1", "0", "1", "2"}))
    return RowKind::kScored;
  if (format.kind == RowKind::kNli || format.kind == RowKind::kScored) return *format.kind;
  throw InputError(
      "its labels 0, 1 and 2 may be NLI's or scores; give their meaning, as in "
      "--label_order=e,n,c, or ",
      format.is_evaluated ? "rename their column to score" : "give --data_kind=scored");
}

// Leaves out an id, and the index that pandas writes with no name.
Names UnusedColumns(const TableSurvey& survey, const SentenceLayout& layout) {
  const std::optional<PairColumns> used = FindColumns(survey.names, layout.table);
  const bool has_label = layout.kind != RowKind::kPairs && layout.kind != RowKind::kSentences;
  Names unused;
  for (size_t i = 0; survey.has_header && used && i < survey.names.size(); ++i) {
    const std::string& name = survey.names[i];
    if (i != used->premise && i != used->hypothesis && i != used->id &&
        !(has_label && i == used->label) && !name.empty() && !survey.values[i].empty() &&
        std::ranges::count(layout.negative_columns, name) == 0)
      unused.push_back(name);
  }
  return unused;
}

}  // namespace

SentenceLayout::SentenceLayout(const std::filesystem::path& path, const SentenceFormat& format)
    : table(format.table) {
  const std::optional<RowKind> given = format.is_evaluated ? std::nullopt : format.kind;
  const TableSurvey survey = FindTexts(path, given, table);
  const ColumnNames& named = format.table.columns;
  if (!format.is_evaluated) {
    RequireColumn(named.premise, survey.names, survey.texts.premise);
    RequireColumn(named.hypothesis, survey.names, survey.texts.hypothesis);
    RequireColumn(named.label, survey.names,
                  LabelColumn(survey, table, TargetKind::kClasses).value_or(survey.names.size()));
  }

  const Names negatives = NegativeColumns(survey.names, format);
  kind = given ? *given : DetectKind(survey, table, !negatives.empty(), format);
  if (kind == RowKind::kPairs) negative_columns = negatives;
  if (kind == RowKind::kScored) table.scheme.kind = TargetKind::kRegression;
  if (table.columns.single_text) table.scheme.kind = TargetKind::kClasses;

  unused_columns = UnusedColumns(survey, *this);
  if (kind == RowKind::kSentences && !given && !named.single_text && !unused_columns.empty()) {
    throw InputError("beside its texts it has ", ColumnList(unused_columns),
                     "; name a matching text with --positive_column or a class with "
                     "--label_column, or give --data_kind=sentences");
  }
}

}  // namespace lockstep
