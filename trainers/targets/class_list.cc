#include "trainers/targets/class_list.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"
#include "trainers/data/tables/list_cell.h"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

// Returns 0 or 1 for a number or a Boolean of that value, and otherwise -1.
int BitOf(const Value& item) {
  if (const bool* flag = item.If<bool>()) return *flag ? 1 : 0;
  if (item.If<int64_t>() == nullptr && item.If<double>() == nullptr) return -1;
  const double number = item.AsNumber();
  return number == 0 || number == 1 ? static_cast<int>(number) : -1;
}

// Classes' numbers are integers, and three or more of 0 and 1 would have repeats.
bool IsMultiHot(const Value::List& items) {
  if (items.size() < 2 || std::ranges::count(items, -1, BitOf) > 0) return false;
  if (items.size() > 2 || items[0].If<int64_t>() == nullptr) return true;
  if (BitOf(items[0]) != BitOf(items[1])) return false;
  throw InputError("the label ", ToJson(items),
                   ", which may have a 0 or a 1 for each of two classes; list the classes' names");
}

Names NamesInJson(const Value::List& items) {
  const bool is_multi_hot = IsMultiHot(items);
  Names names;
  for (size_t i = 0; i < items.size(); ++i) {
    const Value& item = items[i];
    if (is_multi_hot) {
      if (BitOf(item) == 1) names.push_back(std::to_string(i));
    } else if (item.If<std::string>() != nullptr || item.If<int64_t>() != nullptr) {
      names.push_back(TextOf(item));
    } else {
      throw InputError(Excerpt(ToJson(item)), " among its classes; give names or whole numbers");
    }
  }
  return names;
}

// Takes "['a', \"b's\"]", "['a' 'b']", "[a, b]" or "[1 0 1]".
Names NamesInBrackets(std::string_view cell) {
  std::string_view rest = absl::StripAsciiWhitespace(cell.substr(1, cell.size() - 2));
  if (rest.find_first_of("'\"") != 0) {
    const std::optional<Value> numbers = PrintedNumbers(rest);
    return numbers ? NamesInJson(numbers->AsList()) : Names(absl::StrSplit(rest, ','));
  }
  if (const std::optional<Names> names = QuotedItems(rest)) return *names;
  throw InputError("the label ", Excerpt(cell), ", whose quotes do not pair up; use JSON");
}

}  // namespace

std::string ClassList(Names names) {
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  std::set<std::string> sorted(names.begin(), names.end());
  sorted.erase("");
  return ToJson(Value::List(sorted.begin(), sorted.end()));
}

Names ClassesIn(const std::string& label) {
  const Value list = label.starts_with('[') ? ParseJson(label).value_or(Value()) : Value();
  return list.IsNone() ? Names{label} : NamesInJson(list.AsList());
}

std::string JoinClassLists(const std::string& first, const std::string& second) {
  Names names = ClassesIn(first);
  std::ranges::move(ClassesIn(second), std::back_inserter(names));
  return ClassList(std::move(names));
}

std::string ParseClassList(std::string_view cell, const std::string& separator) {
  cell = absl::StripAsciiWhitespace(cell);
  if (cell == kNullCell) return "";
  if (!cell.starts_with('[') || !cell.ends_with(']'))
    return ClassList(absl::StrSplit(cell, separator.empty() ? "," : separator));
  const std::optional<Value> list = ParseJson(cell);
  return ClassList(list ? NamesInJson(list->AsList()) : NamesInBrackets(cell));
}

std::string ParseOneClass(std::string_view cell) {
  // A name such as "[none]" is no list.
  const bool is_list = cell.starts_with('[') && cell.ends_with(']') &&
                       (cell.find_first_of("'\"") == 1 || ParseJson(cell).has_value());
  if (!is_list) return std::string(cell);
  const Names names = ClassesIn(ParseClassList(cell, ""));
  if (names.size() > 1) throw InputError("a list of classes, ", Excerpt(cell), kMultiLabelAdvice);
  return names.empty() ? "" : names[0];
}

std::string ParseClassColumns(const Names& names, const Names& cells) {
  const auto is_blank = [](const std::string& cell) {
    return absl::StripAsciiWhitespace(cell).empty();
  };
  if (std::ranges::all_of(cells, is_blank)) return "";
  Names marked;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string_view cell = absl::StripSuffix(absl::StripAsciiWhitespace(cells[i]), ".0");
    bool has_class = false;
    if (!absl::SimpleAtob(cell, &has_class)) {
      throw InputError(Excerpt(cells[i]), " in the column ", Excerpt(names[i]),
                       "; a class's column needs 0 or 1 in each row that has labels");
    }
    if (has_class) marked.push_back(names[i]);
  }
  return ClassList(std::move(marked));
}

}  // namespace lockstep
