// The labels of natural language inference, and the data sets' words for them.

#ifndef LOCKSTEP_TRAINERS_TARGETS_NLI_LABELS_H_
#define LOCKSTEP_TRAINERS_TARGETS_NLI_LABELS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// The first three are in the order of the classes in ANLI's training.py.
enum class Label : int8_t { kEntailment, kNeutral, kContradiction, kNotEntailment, kNone };

// Accepts any known data set's word for a label, in any letter case. Returns nullopt for others.
std::optional<Label> LabelNamed(std::string_view name);

std::string NameOf(Label label);

// Returns the names' labels, if they are NLI's three or the two of entailment, in any order.
std::optional<std::vector<Label>> LabelSet(const std::vector<std::string>& names);

// Maps neutral and contradiction to not_entailment, for two-way sets.
inline Label Merged(Label label) {
  return label == Label::kNeutral || label == Label::kContradiction ? Label::kNotEntailment : label;
}

// Returns true if the prediction is right. Either label may be two-way.
inline bool Agree(Label gold, Label predicted) {
  const bool two_way = gold == Label::kNotEntailment || predicted == Label::kNotEntailment;
  return two_way ? Merged(gold) == Merged(predicted) : gold == predicted;
}

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_NLI_LABELS_H_
