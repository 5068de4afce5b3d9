#include "models/vision/config_checks.h"

#include <algorithm>

#include "distributed/base/input_error.h"
#include "models/io/json.h"

namespace lockstep {

int64_t ConfigSize(const Value& config, const char* key, const Value& otherwise, int64_t least,
                   int64_t most) {
  const Value value = config.Or(key, otherwise);
  if (value.If<int64_t>() == nullptr || value.AsInt() < least || value.AsInt() > most) {
    throw InputError("its ", key, " is ", ToJson(value), ", and must be a whole number from ",
                     least, " to ", most);
  }
  return value.AsInt();
}

void RequireSetting(const Value& config, const char* key, const Value& only) {
  const std::string found = ToJson(config.Or(key, only));
  if (found != ToJson(only))
    throw InputError("its ", key, " is ", found, ", and only ", ToJson(only), " is supported");
}

void RequireModelArguments(const Value& config, std::initializer_list<std::string_view> known) {
  const Value arguments = config.Or("model_args", Value::Dict());
  for (const auto& [key, value] : arguments.AsDict()) {
    const std::string& name = key.AsString();
    if (name == "num_classes" || name.ends_with("_rate") || std::ranges::count(known, name) > 0)
      continue;
    throw InputError("its model_args has ", name, ", which is not supported");
  }
}

int64_t SizeOf(const Value& tensors, const std::string& name, size_t dimension) {
  const std::vector<int64_t>& sizes = tensors.At(name).AsTensor().sizes();
  if (dimension >= sizes.size()) throw InputError("its ", name, " has too few dimensions");
  return sizes[dimension];
}

Size ImageSizeIn(const Value& config, const char* key, int64_t otherwise) {
  const Value size = config.Or(key, otherwise);
  const Value::List sides =
      size.If<Value::List>() != nullptr ? size.AsList() : Value::List(2, size);
  if (sides.size() != 2) throw InputError("its ", key, " is no height and width");
  const auto side = [&](const Value& value) {
    return static_cast<int>(ConfigSize(Value(), key, value));
  };
  return {side(sides[1]), side(sides[0])};
}

}  // namespace lockstep
