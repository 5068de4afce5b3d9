#include "trainers/data/text/pair_columns.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/text/pairs.h"

namespace lockstep {
namespace {

// These names are those of ANLI, most other sets, SNLI and GLUE, SICK, FEVER-NLI, QNLI, ANLI's
// raw files, the fact-checking sets, and the examples of transformers, XNLI and the RTE challenges.
constexpr std::pair<const char*, const char*> kTextNames[] = {
    {"context", "hypothesis"},    {"premise", "hypothesis"},    {"sentence1", "sentence2"},
    {"sentence_1", "sentence_2"}, {"sentence_a", "sentence_b"}, {"context", "query"},
    {"question", "sentence"},     {"context", "statement"},     {"evidence", "claim"},
    {"text_a", "text_b"},         {"text1", "text2"},           {"text_1", "text_2"},
    {"sent1", "sent2"},           {"text", "text_pair"},        {"text", "hypothesis"}};

constexpr std::initializer_list<const char*> kLabelNames = {
    "gold_label", "label", "gold", "entailment_judgment", "entailment_label", "labels"};

constexpr std::initializer_list<const char*> kClassNames = {
    "label", "labels", "gold_label", "gold", "class", "category", "target", "tags"};
constexpr std::initializer_list<const char*> kValueNames = {
    "score", "relatedness_score", "similarity_score", "label", "labels", "target"};

std::initializer_list<const char*> LabelColumnNames(TargetKind kind) {
  if (kind == TargetKind::kNli) return kLabelNames;
  return kind == TargetKind::kRegression ? kValueNames : kClassNames;
}

std::optional<size_t> Numbered(const std::string& text, size_t width) {
  size_t number = 0;
  return absl::SimpleAtoi(text, &number) && number < width ? std::optional(number) : std::nullopt;
}

// A file may have none of the classes' columns, and then has no labels.
std::vector<size_t> FindClassColumns(const std::vector<std::string>& names,
                                     const PairFormat& format) {
  std::vector<size_t> found;
  std::vector<std::string> missing;
  for (const std::string& given : format.ClassColumns()) {
    const auto named = std::ranges::find(names, PlainName(given), PlainName);
    const auto column = named != names.end() ? std::optional<size_t>(named - names.begin())
                                             : Numbered(given, names.size());
    if (column) found.push_back(*column);
    if (!column) missing.push_back(given);
  }
  if (found.empty() || missing.empty()) return found;
  throw InputError("it has no column ", ColumnList(missing), " for --label_column among ",
                   ColumnList(names));
}

bool IsLabelWord(const std::string& text, const LabelScheme& scheme) {
  return scheme.Named(text).value_or(Label::kNone) != Label::kNone;
}

bool IsSentence(const std::string& text) {
  return std::ranges::count(text, ' ') > 1 || text.ends_with('.') || text.size() > 30;
}

}  // namespace

std::optional<PairColumns> FindColumns(const std::vector<std::string>& names,
                                       const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  std::vector<std::string> plain;
  for (const std::string& name : names) plain.push_back(PlainName(name));
  const auto find = [&](const std::string& given,
                        std::initializer_list<const char*> usual) -> std::optional<size_t> {
    std::vector<std::string> candidates(usual.begin(), usual.end());
    if (!given.empty()) candidates.insert(candidates.begin(), PlainName(given));
    for (const std::string& name : candidates) {
      if (std::ranges::count(plain, name) > 1) throw InputError("it has two columns named ", name);
      if (const auto at = std::ranges::find(plain, name); at != plain.end())
        return at - plain.begin();
    }
    return std::nullopt;
  };
  for (const auto& [premise_name, hypothesis_name] : kTextNames) {
    const auto premise = wanted.single_text ? find(wanted.premise, {"text", "sentence"})
                                            : find(wanted.premise, {premise_name});
    const auto hypothesis =
        wanted.single_text ? premise : find(wanted.hypothesis, {hypothesis_name});
    if (!premise || !hypothesis) continue;
    PairColumns columns{*premise, *hypothesis,
                        find(wanted.label, LabelColumnNames(format.scheme.kind)),
                        find(wanted.id, {"uid", "fid", "idx", "index", "pairid", "pair_id", "id"})};
    if (const auto number = Numbered(wanted.label, names.size())) columns.label = number;
    if (const auto number = Numbered(wanted.id, names.size())) columns.id = number;
    columns.classes = FindClassColumns(names, format);
    if (!format.ClassColumns().empty()) columns.label.reset();
    return columns;
  }
  return std::nullopt;
}

std::optional<PairColumns> ColumnsWithoutHeader(const std::vector<std::string>& row,
                                                const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  if (!Numbered(wanted.premise, SIZE_MAX)) {
    if (row.size() != 3 || row[2].empty() || wanted.single_text ||
        format.scheme.kind != TargetKind::kNli)
      return std::nullopt;
    if (format.scheme.Knows(row[2])) return PairColumns{0, 1, 2};
    // A number that comes first could be an id.
    return IsLabelWord(row[0], format.scheme) ? std::optional(PairColumns{1, 2, 0}) : std::nullopt;
  }
  const auto premise = Numbered(wanted.premise, row.size());
  const auto hypothesis = wanted.single_text ? premise : Numbered(wanted.hypothesis, row.size());
  const auto label = Numbered(wanted.label, row.size());
  if (premise && hypothesis && !format.ClassColumns().empty()) {
    return PairColumns{*premise, *hypothesis, std::nullopt, Numbered(wanted.id, row.size()),
                       FindClassColumns(std::vector<std::string>(row.size()), format)};
  }
  if (!premise || !hypothesis ||
      (!wanted.label.empty() && (!label || !format.scheme.Knows(row[*label]))))
    return std::nullopt;
  return PairColumns{*premise, *hypothesis, label, Numbered(wanted.id, row.size())};
}

bool IsUnknownHeader(const std::vector<std::string>& first, const std::vector<std::string>& second,
                     const PairColumns& columns, const LabelScheme& scheme) {
  if (std::max({columns.premise, columns.hypothesis, columns.label.value_or(0)}) >=
      std::min(first.size(), second.size()))
    return false;
  const std::string& premise = first[columns.premise];
  const std::string& hypothesis = first[columns.hypothesis];
  if (Numbered(premise, first.size()) && Numbered(hypothesis, first.size())) return true;
  if (IsSentence(premise) || IsSentence(hypothesis)) return false;
  const bool above_sentences =
      IsSentence(second[columns.premise]) || IsSentence(second[columns.hypothesis]);
  if (!columns.label || scheme.finds_classes()) return above_sentences;
  const std::string& label = first[*columns.label];
  return !scheme.Knows(label) ||
         (scheme.kind == TargetKind::kNli && above_sentences && label.size() == 1 &&
          absl::ascii_isalpha(label[0]) && second[*columns.label].size() > 1);
}

std::vector<std::string> ColumnWarnings(const std::vector<std::string>& names,
                                        const std::vector<std::string>& values,
                                        const PairColumns& columns, const PairFormat& format) {
  const ColumnNames& wanted = format.columns;
  std::vector<std::string> warnings;
  if (Numbered(wanted.premise, SIZE_MAX).value_or(columns.premise) != columns.premise ||
      Numbered(wanted.hypothesis, SIZE_MAX).value_or(columns.hypothesis) != columns.hypothesis) {
    warnings.push_back(
        wanted.single_text
            ? absl::StrCat("names its text, so ", Excerpt(names[columns.premise]),
                           " is read, whatever number --text_column gives")
            : absl::StrCat(
                  "names its texts, so ", Excerpt(names[columns.premise]), " and ",
                  Excerpt(names[columns.hypothesis]),
                  " are read, whatever numbers --premise_column and --hypothesis_column give"));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (i == columns.premise || i == columns.hypothesis || i == columns.label || i == columns.id ||
        !columns.classes.empty())
      continue;
    const std::string name = PlainName(names[i]);
    const auto is_one_of = [&](std::initializer_list<const char*> list) {
      return std::ranges::count(list, name) > 0;
    };
    // Beside a label, many sets have each annotator's or a model's.
    const bool likely =
        columns.label
            ? wanted.label.empty() && is_one_of(LabelColumnNames(format.scheme.kind))
            : absl::StrContains(name, "label") ||
                  is_one_of({"class", "target", "relation", "verdict", "judgment", "y"}) ||
                  (i < values.size() && format.scheme.kind == TargetKind::kNli &&
                   IsLabelWord(values[i], format.scheme));
    if (!likely) continue;
    warnings.push_back(
        absl::StrCat("has the column ", Excerpt(names[i]),
                     ", which is not used; if it holds the labels, name it with --label_column"));
    break;
  }
  return warnings;
}

bool IsColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found) {
  return wanted.empty() || PlainName(wanted) == PlainName(names[found]) ||
         wanted == std::to_string(found);
}

void RequireColumn(const std::string& wanted, const std::vector<std::string>& names, size_t found) {
  if (IsColumn(wanted, names, found)) return;
  throw InputError("it has no column named ", wanted, " among ", ColumnList(names),
                   "; in a file with a header, give the name");
}

}  // namespace lockstep
