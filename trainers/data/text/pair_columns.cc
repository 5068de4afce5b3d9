#include "trainers/data/text/pair_columns.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/columns.h"
#include "trainers/data/tables/records.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pairs.h"

namespace lockstep {
namespace {

using Usual = std::initializer_list<std::string_view>;
using Names = std::vector<std::string>;

// These names are those of ANLI, most other sets, SNLI and GLUE, SICK, FEVER-NLI, QNLI, ANLI's
// raw files, the fact-checking sets, and the examples of transformers, XNLI and the RTE challenges.
constexpr std::pair<const char*, const char*> kTextNames[] = {
    {"context", "hypothesis"},    {"premise", "hypothesis"},    {"sentence1", "sentence2"},
    {"sentence_1", "sentence_2"}, {"sentence_a", "sentence_b"}, {"context", "query"},
    {"question", "sentence"},     {"context", "statement"},     {"evidence", "claim"},
    {"text_a", "text_b"},         {"text1", "text2"},           {"text_1", "text_2"},
    {"sent1", "sent2"},           {"text", "text_pair"},        {"text", "hypothesis"}};

constexpr Usual kSingleTextNames = {"text", "sentence", "data.text"};
constexpr Usual kQueryNames = {"query", "question"};
constexpr Usual kPassageNames = {"passage", "context", "document", "paragraph"};
// These are the names of sentence-transformers' data sets, of SimCSE's, and of Quora's.
constexpr Usual kAnchorNames = {"anchor", "query", "question", "sent0", "question1"};
constexpr Usual kPositiveNames = {"positive", "passage", "context",   "document", "paragraph",
                                  "answer",   "sent1",   "question2", "text",     "pos"};
constexpr Usual kIdNames = {"uid", "fid", "idx", "index", "pair_id", "id"};
constexpr Usual kLabelNames = {"gold_label",       "label", "gold", "entailment_judgment",
                               "entailment_label", "labels"};

constexpr Usual kClassNames = {"label",  "labels", "gold_label",       "gold", "class", "category",
                               "target", "tags",   kLabelStudioChoices};
constexpr Usual kValueNames = {"score", "relatedness_score", "similarity_score", "label", "labels",
                               "target"};

Usual LabelColumnNames(TargetKind kind) {
  if (kind == TargetKind::kNli) return kLabelNames;
  return kind == TargetKind::kRegression ? kValueNames : kClassNames;
}

// A number gives that column or none.
std::optional<size_t> Find(const Names& names, const std::string& given, Usual usual) {
  const std::optional<size_t> column = GivenColumn(given, names, names.size());
  return column || ColumnNumber(given) ? column : FindColumn(names, usual);
}

std::optional<PairColumns> FindTexts(const Names& names, const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  const auto pair = [&](Usual firsts, Usual seconds) -> std::optional<PairColumns> {
    const auto first = Find(names, wanted.premise, firsts);
    const auto second = wanted.single_text ? first : Find(names, wanted.hypothesis, seconds);
    if (!first || !second || (first == second && !wanted.single_text)) return std::nullopt;
    return PairColumns{*first, *second};
  };
  if (format.role != TextRole::kAny) {
    if (auto columns =
            pair(format.role == TextRole::kQueries ? kAnchorNames : kPositiveNames, kPositiveNames))
      return columns;
  }
  if (wanted.single_text) return pair(kSingleTextNames, {});
  if (format.query_first && format.scheme.kind != TargetKind::kNli) {
    if (auto columns = pair(kQueryNames, kPassageNames)) return columns;
  }
  for (const auto& [premise, hypothesis] : kTextNames) {
    if (auto columns = pair({premise}, {hypothesis})) return columns;
  }
  return std::nullopt;
}

// A file may have none of the classes' columns, and then has no labels.
std::vector<size_t> FindClassColumns(const std::vector<std::string>& names,
                                     const PairFormat& format) {
  std::vector<size_t> found;
  std::vector<std::string> missing;
  for (const std::string& given : format.ClassColumns()) {
    const auto column = GivenColumn(given, names, names.size());
    if (column) found.push_back(*column);
    if (!column) missing.push_back(given);
  }
  if (found.empty() || missing.empty()) return found;
  throw InputError("it has no column ", ColumnList(missing), " for --label_column among ",
                   ColumnList(names));
}

}  // namespace

std::optional<PairColumns> FindColumns(const Names& names, const PairFormat& format) {
  std::optional<PairColumns> columns = FindTexts(names, format);
  if (!columns) return columns;
  columns->id = Find(names, format.columns.id, kIdNames);
  columns->group = Find(names, format.columns.group, {});
  columns->classes = FindClassColumns(names, format);
  if (format.ClassColumns().empty())
    columns->label = Find(names, format.columns.label, LabelColumnNames(format.scheme.kind));
  return columns;
}

bool IsUsualColumnName(const std::string& name) {
  const auto is_among = [&](Usual usual) { return FindColumn({name}, usual).has_value(); };
  return std::ranges::any_of(
             kTextNames, [&](const auto& pair) { return is_among({pair.first, pair.second}); }) ||
         std::ranges::any_of(std::array{kSingleTextNames, kQueryNames, kPassageNames, kIdNames,
                                        kLabelNames, kClassNames, kValueNames},
                             is_among);
}

std::string DescribeColumns(const Names& names, const PairColumns& columns,
                            const PairFormat& format) {
  const bool is_nli = format.scheme.kind == TargetKind::kNli;
  Names parts;
  const auto add = [&](const char* role, size_t column) {
    parts.push_back(absl::StrCat("the ", role, " from ", DescribeColumn(names, column)));
  };
  add(format.columns.single_text ? "text" : is_nli ? "premise" : "first text", columns.premise);
  if (!format.columns.single_text) add(is_nli ? "hypothesis" : "second", columns.hypothesis);
  if (columns.label) add("label", *columns.label);
  if (!columns.classes.empty())
    parts.push_back(absl::StrCat("the labels from ", columns.classes.size(), " columns"));
  if (columns.group) add("group", *columns.group);
  return absl::StrJoin(parts, ", ");
}

std::vector<std::string> ColumnWarnings(const std::vector<std::string>& names,
                                        const std::vector<std::string>& values,
                                        const PairColumns& columns, const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  std::vector<std::string> warnings;
  const auto note_stand_in = [&](const std::string& given, std::optional<size_t> found) {
    if (!found || IsColumn(given, names, *found)) return;
    warnings.push_back(absl::StrCat("has no column ", Excerpt(given), ", so ",
                                    DescribeColumn(names, *found), " is read"));
  };
  note_stand_in(wanted.premise, columns.premise);
  note_stand_in(wanted.hypothesis, columns.hypothesis);
  note_stand_in(wanted.label, columns.label);

  for (size_t i = 0; i < names.size(); ++i) {
    if (i == columns.premise || i == columns.hypothesis || i == columns.label || i == columns.id ||
        i == columns.group || !columns.classes.empty())
      continue;
    const std::string name = PlainName(names[i]);
    const auto is_one_of = [&](Usual list) { return std::ranges::count(list, name) > 0; };
    // Beside a label, many sets have each annotator's or a model's.
    const bool likely =
        columns.label
            ? wanted.label.empty() && is_one_of(LabelColumnNames(format.scheme.kind))
            : absl::StrContains(name, "label") ||
                  is_one_of({"class", "target", "relation", "verdict", "judgment", "y"}) ||
                  (i < values.size() && format.scheme.kind == TargetKind::kNli &&
                   format.scheme.IsLabelWord(values[i]));
    if (!likely) continue;
    warnings.push_back(
        absl::StrCat("has the column ", Excerpt(names[i]),
                     ", which is not used; if it holds the labels, name it with --label_column"));
    break;
  }
  return warnings;
}

bool IsColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found) {
  return wanted.empty() || GivenColumn(wanted, names, names.size()) == found;
}

void RequireColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found) {
  if (IsColumn(wanted, names, found)) return;
  throw BadRow("it has no column named ", wanted, " among ", ColumnList(names),
               "; give one of those, or its number from 0");
}

}  // namespace lockstep
