#include "trainers/targets/nli_labels.h"

#include <algorithm>
#include <array>
#include <map>

#include "trainers/data/tables/plain_name.h"

namespace lockstep {

std::optional<Label> LabelNamed(std::string_view name) {
  using enum Label;
  static const std::map<std::string, Label> kLabels = {{"e", kEntailment},
                                                       {"entailment", kEntailment},
                                                       {"entails", kEntailment},
                                                       {"supports", kEntailment},
                                                       {"n", kNeutral},
                                                       {"neutral", kNeutral},
                                                       {"not_enough_info", kNeutral},
                                                       {"c", kContradiction},
                                                       {"contradiction", kContradiction},
                                                       {"contradictory", kContradiction},
                                                       {"refutes", kContradiction},
                                                       {"not_entailment", kNotEntailment},
                                                       {"non_entailment", kNotEntailment},
                                                       {"", kNone},
                                                       {"_", kNone},
                                                       {"_1", kNone},
                                                       {"_1.0", kNone},
                                                       {"h", kNone},
                                                       {"hidden", kNone}};
  const auto found = kLabels.find(PlainName(name));
  return found == kLabels.end() ? std::nullopt : std::optional(found->second);
}

std::string NameOf(Label label) {
  constexpr std::array kNames = {"entailment", "neutral", "contradiction", "not_entailment",
                                 "no label"};
  return kNames.at(static_cast<int>(label));
}

std::optional<std::vector<Label>> LabelSet(const std::vector<std::string>& names) {
  using enum Label;
  std::vector<Label> labels;
  for (const std::string& name : names) labels.push_back(LabelNamed(name).value_or(kNone));
  const bool whole =
      std::ranges::is_permutation(labels, std::array{kEntailment, kNeutral, kContradiction}) ||
      std::ranges::is_permutation(labels, std::array{kEntailment, kNotEntailment});
  return whole ? std::optional(labels) : std::nullopt;
}

}  // namespace lockstep
