#include "trainers/targets/label_scheme.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/tables/plain_name.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/targets/class_list.h"

namespace lockstep {
namespace {

// In the order of TargetKind.
constexpr TargetNames kTargetNames[] = {
    {"nli", "single_label_classification", "without --labels, --multi_label or --regression"},
    {"classes", "single_label_classification", "on one class a row"},
    {"regression", "regression", "with --regression"},
    {"multi_label", "multi_label_classification", "with --multi_label"}};

bool MeansMissing(std::string_view text) {
  const std::string plain = PlainName(text);
  return plain.empty() || plain == "nan" || plain == "na" || plain == "n/a" || plain == "#n/a" ||
         plain == "null";
}

// "a;b" and "a|b" are hardly names. "a b" may be one, unless "a" or "b" is a class too.
void RequireSingleClass(const std::string& name, const std::set<std::string>& all) {
  for (const char separator : {';', '|', ' '}) {
    const std::vector<std::string> parts = absl::StrSplit(name, separator, absl::SkipEmpty());
    const auto is_class = [&](const std::string& part) { return all.contains(part); };
    if (parts.size() < 2 || (separator == ' ' && std::ranges::none_of(parts, is_class))) continue;
    throw InputError("the label ", Excerpt(name), " may be several classes; if so, give ",
                     "--label_separator='", std::string(1, separator),
                     "', and if it is one, --label_separator=,");
  }
}

}  // namespace

const TargetNames& NamesOf(TargetKind kind) { return kTargetNames[static_cast<int>(kind)]; }

TargetKind StoredKind(const std::string& name) {
  const TargetNames* const found = std::ranges::find(kTargetNames, name, &TargetNames::stored);
  if (found == std::end(kTargetNames)) throw InputError("its task ", name, " is unknown");
  return static_cast<TargetKind>(found - kTargetNames);
}

std::optional<double> NumberIn(std::string_view text) {
  double number = 0;
  return absl::SimpleAtod(text, &number) && std::isfinite(number) ? std::optional(number)
                                                                  : std::nullopt;
}

std::optional<size_t> FindClass(const std::vector<std::string>& classes, std::string_view name) {
  auto found = std::ranges::find(classes, name);
  if (found == classes.end() && name.ends_with(".0") && NumberIn(name))
    found = std::ranges::find(classes, name.substr(0, name.size() - 2));
  return found == classes.end() ? std::nullopt : std::optional(found - classes.begin());
}

std::optional<size_t> PositionIn(const std::vector<std::string>& classes, std::string_view text) {
  const double number = NumberIn(text).value_or(-1);
  const bool fits = number >= 0 && number < std::ssize(classes) && number == std::floor(number);
  return fits && std::ranges::none_of(classes, IsNumber)
             ? std::optional(static_cast<size_t>(number))
             : std::nullopt;
}

std::optional<Label> LabelScheme::Named(std::string_view text) const {
  for (const auto& [word, label] : words) {
    if (PlainName(word) == PlainName(text)) return label;
  }
  return LabelNamed(text);
}

std::string LabelScheme::NameOf(Label label) const {
  const auto found = std::ranges::find(words, label, &Words::value_type::second);
  return found == words.end() ? lockstep::NameOf(label) : found->first;
}

bool LabelScheme::has_two_way_words() const {
  const auto has = [&](Label label) {
    return std::ranges::count(words, label, &Words::value_type::second) > 0;
  };
  return has(Label::kNotEntailment) && !has(Label::kNeutral) && !has(Label::kContradiction);
}

bool LabelScheme::Knows(std::string_view text) const {
  text = absl::StripAsciiWhitespace(text);
  if (kind == TargetKind::kRegression) return ParseNumber(text).has_value();
  const auto is_class = [&](std::string_view name) {
    return classes.empty() || name.empty() || FindClass(classes, name) || PositionIn(classes, name);
  };
  if (kind == TargetKind::kClasses) return is_class(text);
  if (kind == TargetKind::kMultiLabel)
    return text.starts_with('[') ||
           std::ranges::all_of(ClassesIn(ParseClassList(text, separator)), is_class);
  size_t number = 0;
  return Named(text) || (absl::SimpleAtoi(text, &number) && number < 3);
}

std::vector<std::string> LabelScheme::ClassColumns(const std::string& label_column) const {
  if (kind != TargetKind::kMultiLabel || label_column.find(',') == std::string::npos) return {};
  return ParseNames("--label_column", label_column);
}

std::vector<std::string> LabelScheme::ClassesAmong(const std::vector<std::string>& labels) const {
  if (!has_own_classes()) return {};
  std::set<std::string> names;
  bool has_several = false;
  for (const std::string& label : labels) {
    const std::vector<std::string> some =
        kind == TargetKind::kMultiLabel ? ClassesIn(label) : std::vector{label};
    names.insert(some.begin(), some.end());
    has_several |= some.size() > 1;
  }

  if (kind == TargetKind::kMultiLabel && separator.empty() && !has_several) {
    for (const std::string& name : names) RequireSingleClass(name, names);
  }
  std::vector<std::string> sorted(names.begin(), names.end());
  if (std::ranges::all_of(sorted, IsNumber)) std::ranges::stable_sort(sorted, {}, NumberIn);
  return sorted;
}

void LabelScheme::RequireUsableClasses() const {
  if (kind != TargetKind::kMultiLabel) return;
  if (classes.empty()) throw InputError("no training row has a class; check --label_column");
  if (classes.size() > kMostClasses) {
    throw InputError("the labels name ", classes.size(), " classes, more than the limit of ",
                     kMostClasses, "; check --label_column and --label_separator");
  }
}

std::vector<std::string> ParseNames(std::string_view flag, const std::string& list) {
  CsvRow row = SplitRow(list, {.padded = true});
  if (EscapeInvalidUtf8(list) != list)
    throw InputError(flag, " is not UTF-8; check the terminal's encoding");
  if (row.unclosed || row.broken_quote)
    throw InputError(
        flag, " has a stray quote; put a whole name in double quotes, and double those inside it");
  if (row.fields.size() > kMostClasses)
    throw InputError(flag, " lists more than the limit of ", kMostClasses, " names");
  std::set<std::string> seen;
  for (std::string& name : row.fields) {
    absl::StripAsciiWhitespace(&name);
    if (name.empty()) throw InputError(flag, " has an empty name; remove the extra comma");
    if (!seen.insert(name).second)
      throw InputError(flag, " lists ", Excerpt(name), " twice; remove one");
  }
  return row.fields;
}

LabelScheme::Words ParseLabelMap(const std::string& list) {
  LabelScheme::Words words;
  std::set<std::string> seen;
  for (const std::string& item : ParseNames("--label_map", list)) {
    const size_t colon = item.rfind(':');
    const std::string word(absl::StripAsciiWhitespace(item.substr(0, colon)));
    const Label label = colon == std::string::npos
                            ? Label::kNone
                            : LabelNamed(item.substr(colon + 1)).value_or(Label::kNone);
    if (word.empty() || label == Label::kNone) {
      throw InputError("--label_map has ", Excerpt(item),
                       "; give a word, a colon and e, n, c or not_entailment, as in "
                       "supported:e,refuted:c,unverifiable:n");
    }
    if (!seen.insert(PlainName(word)).second)
      throw InputError("--label_map lists ", Excerpt(word), " twice; remove one");
    words.emplace_back(word, label);
  }
  for (const Label label :
       {Label::kEntailment, Label::kNeutral, Label::kContradiction, Label::kNotEntailment}) {
    const LabelScheme scheme{.words = words};
    if (scheme.Named(scheme.NameOf(label)) != label)
      throw InputError("--label_map gives the word ", NameOf(label),
                       " another meaning; give that class a word too");
  }
  return words;
}

std::optional<double> ParseNumber(std::string_view text) {
  return MeansMissing(text) ? NAN : NumberIn(text);
}

}  // namespace lockstep
