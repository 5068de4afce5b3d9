#include "trainers/data/text/set_classes.h"

#include <algorithm>

#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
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

}  // namespace lockstep
