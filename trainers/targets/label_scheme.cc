#include "trainers/targets/label_scheme.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/tables/table_reader.h"

namespace lockstep {
namespace {

bool MeansMissing(std::string_view text) {
  const std::string plain = PlainName(text);
  return plain.empty() || plain == "nan" || plain == "na" || plain == "n/a" || plain == "#n/a" ||
         plain == "null";
}

std::optional<double> NumberIn(std::string_view text) {
  double number = 0;
  return absl::SimpleAtod(text, &number) && std::isfinite(number) ? std::optional(number)
                                                                  : std::nullopt;
}

bool IsNumber(const std::string& text) { return NumberIn(text).has_value(); }

// pandas writes a column of integers as 1.0 and so on if any is missing.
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

}  // namespace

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
  if (kind == TargetKind::kClasses)
    return classes.empty() || text.empty() || FindClass(classes, text) || PositionIn(classes, text);
  size_t number = 0;
  return Named(text) || (absl::SimpleAtoi(text, &number) && number < 3);
}

std::vector<std::string> ParseNames(std::string_view flag, const std::string& list) {
  CsvRow row = SplitRow(list, {.padded = true});
  if (!IsUtf8(list)) throw InputError(flag, " is not UTF-8; check the terminal's encoding");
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

std::vector<size_t> Renumber(PairSet& set, const std::vector<std::string>& classes) {
  const bool by_position = !set.classes.empty() && std::ranges::all_of(set.classes, IsNumber) &&
                           std::ranges::none_of(classes, IsNumber);
  std::vector<size_t> numbers;
  for (const std::string& name : set.classes) {
    const std::optional<size_t> number = set.classes == classes ? numbers.size()
                                         : by_position          ? PositionIn(classes, name)
                                                                : FindClass(classes, name);
    if (!number) {
      throw InputError("cannot use ", set.path, ": ", set.first_uses[numbers.size()],
                       " has the label ", Excerpt(name), ", which is none of ", ColumnList(classes),
                       by_position ? ", counted from 0" : "",
                       "; mend it, or list every class in --labels");
    }
    numbers.push_back(*number);
  }
  if (by_position)
    set.warnings.push_back("has numbers for labels, so 0 is taken as " + Excerpt(classes[0]) +
                           ", 1 as the next class, and so on");
  std::vector<std::string> first_uses(classes.size());
  for (size_t i = 0; i < numbers.size(); ++i) first_uses[numbers[i]] = set.first_uses[i];
  for (Pair& row : set.rows) {
    if (row.has_label()) row.target = static_cast<double>(numbers[static_cast<size_t>(row.target)]);
  }
  set.classes = classes;
  set.first_uses = first_uses;
  return numbers;
}

std::vector<std::string> ClassesOf(const std::vector<PairSet>& sets) {
  std::set<std::string> names;
  for (const PairSet& set : sets) names.insert(set.classes.begin(), set.classes.end());
  std::vector<std::string> classes(names.begin(), names.end());
  if (std::ranges::all_of(classes, IsNumber)) std::ranges::stable_sort(classes, {}, NumberIn);
  return classes;
}

std::vector<std::string> ClassWarnings(const std::vector<std::string>& classes) {
  std::vector<std::string> warnings;
  std::map<std::string, std::string> spellings;
  for (const std::string& name : classes) {
    const std::optional<double> number = NumberIn(name);
    const std::string plain =
        number ? absl::StrFormat("%.17g", *number)
               : PlainName(EncodeUtf8(Lowercase(
                     Compose(DecodeUtf8(absl::StripSuffix(name, ".")), /*compatibility=*/true))));
    if (const auto [first, is_new] = spellings.emplace(plain, name); !is_new) {
      warnings.push_back(absl::StrCat(Excerpt(first->second), " and ", Excerpt(name),
                                      " are two classes; if they are one, spell them alike"));
    } else if (MeansMissing(name)) {
      warnings.push_back(absl::StrCat(
          Excerpt(name), " is a class; if it means that a row has no label, leave the cell empty"));
    }
  }
  return warnings;
}

std::optional<double> ParseNumber(std::string_view text) {
  return MeansMissing(text) ? NAN : NumberIn(text);
}

}  // namespace lockstep
