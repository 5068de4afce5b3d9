#include "trainers/engine/json.h"

#include <nlohmann/json.hpp>

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;

Json FromValue(const Value& value) {
  if (const auto* dict = value.If<Value::Dict>()) {
    Json object = Json::object();
    for (const auto& [key, item] : *dict) object[key.AsString()] = FromValue(item);
    return object;
  }
  if (const auto* list = value.If<Value::List>()) {
    Json array = Json::array();
    for (const Value& item : *list) array.push_back(FromValue(item));
    return array;
  }
  if (const auto* flag = value.If<bool>()) return *flag;
  if (const auto* integer = value.If<int64_t>()) return *integer;
  if (const auto* number = value.If<double>()) return *number;
  if (value.If<std::monostate>() != nullptr) return nullptr;
  return value.AsString();
}

Value ToValue(const Json& json) {
  if (json.is_object()) {
    Value::Dict dict;
    for (const auto& [key, item] : json.items()) dict.emplace_back(key, ToValue(item));
    return dict;
  }
  if (json.is_array()) {
    Value::List list;
    for (const Json& item : json) list.push_back(ToValue(item));
    return list;
  }
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  return {};
}

}  // namespace

std::string ToJson(const Value& value, int indent) {
  return FromValue(value).dump(indent > 0 ? indent : -1, ' ', /*ensure_ascii=*/false,
                               Json::error_handler_t::replace);
}

std::optional<Value> ParseJson(std::string_view text) {
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return std::nullopt;
  return ToValue(json);
}

}  // namespace lockstep
