#include "models/weights/unwrap.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/io/format_version.h"

namespace lockstep {
namespace {

// A checkpoint's weights are under the first of these keys that it has.
constexpr std::array kStateKeys = {"state_dict_ema", "state_dict", "model", "model_state_dict"};

constexpr std::array<std::string_view, 6> kWrappers = {"module",
                                                       "_orig_mod",
                                                       "_forward_module",
                                                       "_original_module",
                                                       "_fsdp_wrapped_module",
                                                       "_checkpoint_wrapped_module"};
constexpr std::array<std::string_view, 4> kUsualPrefixes = {"encoder_q.", "online_net.backbone.",
                                                            "base_encoder.", ""};
constexpr std::array<std::string_view, 8> kAverages = {"momentum", "ema",     "k",      "key",
                                                       "target",   "teacher", "shadow", "swa"};

void Flatten(const Value::Dict& dict, const std::string& prefix, Value::Dict& flat) {
  for (const auto& [key, value] : dict) {
    const std::string* name = key.If<std::string>();
    if (name == nullptr || (prefix.empty() && *name == kRunStateKey)) continue;
    if (const auto* inner = value.If<Value::Dict>()) {
      Flatten(*inner, prefix + *name + ".", flat);
    } else {
      flat.emplace_back(prefix + *name, value);
    }
  }
}

Value::Dict Flattened(const Value::Dict& dict) {
  Value::Dict flat;
  Flatten(dict, "", flat);
  return Unwrapped(flat);
}

bool HasWord(std::string_view prefix, std::string_view word) {
  const std::vector<std::string_view> words = absl::StrSplit(prefix, absl::ByAnyChar("._"));
  return std::ranges::count(words, word) > 0;
}

}  // namespace

Value::Dict Unwrapped(const Value::Dict& state) {
  Value::Dict unwrapped;
  for (const auto& [key, value] : state) {
    std::vector<std::string_view> parts = absl::StrSplit(key.AsString(), '.');
    std::erase_if(parts,
                  [](std::string_view part) { return std::ranges::count(kWrappers, part) > 0; });
    unwrapped.emplace_back(absl::StrJoin(parts, "."), value);
  }
  return unwrapped;
}

std::vector<std::string> StateKeysIn(const Value& content) {
  std::vector<std::string> keys(kStateKeys.begin(), kStateKeys.end());
  keys.insert(keys.end(), {"model_ema", "ema", "ema_state_dict"});
  std::erase_if(keys, [&](const std::string& key) {
    const Value* const state = content.Find(key);
    return state == nullptr || state->If<Value::Dict>() == nullptr;
  });
  return keys;
}

std::vector<Value::Dict> StatesIn(const Value& content) {
  std::vector<Value::Dict> states;
  Value::List holders;
  for (const char* key : kStateKeys) holders.push_back(content.Or(key, {}));
  holders.push_back(content);
  for (const Value& holder : holders) {
    if (const auto* object = holder.If<Value::Unknown>(); object != nullptr && states.empty()) {
      throw InputError("it holds a whole Python object (", object->type,
                       "); save the model's state_dict() instead");
    }
    if (const auto* dict = holder.If<Value::Dict>()) states.push_back(Flattened(*dict));
  }
  if (states.empty()) throw InputError("it holds no dictionary of tensors");
  return states;
}

std::vector<std::string> PrefixesOf(const Value::Dict& state, std::string_view name) {
  std::vector<std::string> prefixes;
  for (const auto& [key, value] : state) {
    std::string_view prefix = key.AsString();
    if (absl::ConsumeSuffix(&prefix, name) && (prefix.empty() || prefix.ends_with('.')))
      prefixes.emplace_back(prefix);
  }
  return prefixes;
}

void RenameUnder(Value::Dict& state, const std::string& prefix, const NameParts& names) {
  for (auto& [key, value] : state) {
    if (key.AsString().starts_with(prefix))
      key = prefix + absl::StrReplaceAll(key.AsString().substr(prefix.size()), names);
  }
}

void AdoptClassifier(Value::Dict& state, const std::string& prefix, std::string_view trunk,
                     std::string_view classifier, std::string_view head) {
  if (!prefix.ends_with(trunk)) return;
  const std::string from = absl::StrCat(absl::StripSuffix(prefix, trunk), classifier);
  for (auto& [key, value] : state) {
    if (key.AsString().starts_with(from))
      key = absl::StrCat(prefix, head, key.AsString().substr(from.size()));
  }
}

std::vector<std::string> PreferredNetworks(const std::vector<std::string>& prefixes) {
  const bool has_student = std::ranges::any_of(
      prefixes, [](const std::string& prefix) { return HasWord(prefix, "student"); });
  const auto rank = [&](const std::string& prefix) -> int64_t {
    if (has_student && HasWord(prefix, "teacher")) return -1;
    const bool is_average = std::ranges::any_of(
        kAverages, [&](std::string_view word) { return HasWord(prefix, word); });
    return std::ranges::find(kUsualPrefixes, prefix) - kUsualPrefixes.begin() +
           (is_average ? 1 : 0);
  };
  std::vector<std::string> best;
  for (const std::string& prefix : prefixes) {
    if (!best.empty() && rank(prefix) < rank(best[0])) best.clear();
    if (best.empty() || rank(prefix) == rank(best[0])) best.push_back(prefix);
  }
  return best;
}

}  // namespace lockstep
