#include "trainers/data/text/set_classes.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {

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
    } else if (std::isnan(ParseNumber(name).value_or(0))) {
      warnings.push_back(absl::StrCat(
          Excerpt(name), " is a class; if it means that a row has no label, leave the cell empty"));
    }
  }
  return warnings;
}

}  // namespace lockstep
