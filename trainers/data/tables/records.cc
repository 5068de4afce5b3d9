#include "trainers/data/tables/records.h"

#include "distributed/base/input_error.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

// Replaces the numbers in a cell by the `names` that its column has for them.
Value WithNames(Value cell, const std::vector<std::string>& names) {
  if (const int64_t* number = cell.If<int64_t>();
      number && *number >= 0 && *number < std::ssize(names))
    return names[*number];
  if (names.empty() || cell.If<Value::List>() == nullptr) return cell;
  Value::List items;
  for (const Value& item : cell.AsList()) items.push_back(WithNames(item, names));
  return items;
}

}  // namespace

Value Records::Named(size_t column) {
  while (class_names_.size() <= column) class_names_.push_back(ClassNames(class_names_.size()));
  return WithNames(At(column), class_names_[column]);
}

std::string Records::Text(size_t column) {
  const Value& value = At(column);
  if (value.If<Value::List>() || value.If<Value::Dict>())
    throw BadRow(place(), line(), " has a list or an object for ", keys_[column]);
  return TextOf(value);
}

}  // namespace lockstep
