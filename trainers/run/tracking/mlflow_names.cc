#include "trainers/run/tracking/mlflow_names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "distributed/base/printable.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

constexpr size_t kLongestKey = 250;
constexpr size_t kLongestValue = 480;  // With an ending, it stays within older servers' 500.

}  // namespace

std::string MlflowKey(std::string_view name) {
  std::string key;
  for (const unsigned char c : name) {
    if (absl::ascii_isascii(c)) {
      key += absl::ascii_isalnum(c) || absl::StrContains("-./ ", c) ? c : '_';
    } else {
      absl::StrAppendFormat(&key, "_%02x", c);
    }
  }
  key.erase(0, key.size() - std::min(key.size(), kLongestKey));  // The measure is at the end.

  // A key must be a plain relative path, so no part of it is empty or starts with a dot.
  for (size_t i = 0; i < key.size(); ++i) {
    if ((i == 0 || key[i - 1] == '/') && (key[i] == '/' || key[i] == '.')) key[i] = '_';
  }
  return key;
}

std::map<std::string, std::string> MlflowParameters(const Value& config) {
  std::map<std::string, std::string> parameters = {{"trainer", TextOf(config.At("trainer"))}};
  for (const auto& [part, entries] : config.AsDict()) {
    if (entries.If<Value::Dict>() == nullptr || part.AsString() == "given") continue;
    const std::string prefix = part.AsString() == "options" ? "" : part.AsString() + ".";
    for (const auto& [name, value] : entries.AsDict()) {
      std::string text = EscapeInvalidUtf8(TextOf(value));
      if (text.size() > kLongestValue)
        text = EscapeInvalidUtf8(text.substr(0, kLongestValue)) + "...";
      if (!text.empty()) parameters[MlflowKey(prefix + name.AsString())] = text;
    }
  }
  return parameters;
}

}  // namespace lockstep
