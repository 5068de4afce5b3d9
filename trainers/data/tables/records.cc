#include "trainers/data/tables/records.h"

#include "distributed/base/input_error.h"
#include "models/io/json.h"

namespace lockstep {

std::string Records::Text(size_t column) {
  const Value& value = At(column);
  if (value.If<Value::List>() || value.If<Value::Dict>())
    throw InputError(place(), line(), " has a list or an object for ", keys_[column]);
  return TextOf(value);
}

}  // namespace lockstep
