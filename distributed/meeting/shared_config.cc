#include "distributed/meeting/shared_config.h"

#include "absl/strings/str_join.h"
#include "distributed/base/input_error.h"

namespace lockstep {
namespace {

constexpr size_t kMostNamed = 4;

SharedConfig Decode(const std::string& text) {
  const Fields fields = SplitFields(text);
  SharedConfig config;
  for (size_t i = 0; i + 1 < fields.size(); i += 2) config[fields[i]] = fields[i + 1];
  return config;
}

}  // namespace

std::string EncodeSharedConfig(const SharedConfig& config) {
  Fields fields;
  for (const auto& [name, value] : config) fields.insert(fields.end(), {name, value});
  return JoinFields(fields);
}

void RequireSameConfig(const std::vector<std::string>& config_of_rank) {
  const auto shown = [](const std::string& value) { return value.empty() ? "unset" : value; };
  for (size_t rank = 1; rank < config_of_rank.size(); ++rank) {
    if (config_of_rank[rank] == config_of_rank[0]) continue;
    SharedConfig first = Decode(config_of_rank[0]);
    SharedConfig other = Decode(config_of_rank[rank]);
    for (const auto& entry : other) first.try_emplace(entry.first);
    std::vector<std::string> differences;
    for (const auto& [name, value] : first) {
      if (other[name] == value || differences.size() == kMostNamed) continue;
      differences.push_back(absl::StrCat(name, " is ", shown(other[name]), " on rank ", rank,
                                         " but ", shown(value), " on rank 0"));
    }
    if (differences.empty()) continue;
    throw InputError(absl::StrJoin(differences, ", and "),
                     "; give every rank the same program, flags and files");
  }
}

}  // namespace lockstep
