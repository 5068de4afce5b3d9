#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_LABELS_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_LABELS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// The first three are in the order of the ANLI scripts' classes.
enum class Label : int8_t { kEntailment, kNeutral, kContradiction, kNotEntailment, kNone };

// Any data set's word for a label, in any letter case. Nothing for a word that is not one.
std::optional<Label> LabelNamed(std::string_view name);

std::string NameOf(Label label);

// The labels that the names stand for, if they are the three of NLI or the two of entailment, in
// any order.
std::optional<std::vector<Label>> LabelSet(const std::vector<std::string>& names);

// For two-way sets, in which neutral and contradiction are one.
inline Label Merged(Label label) {
  return label == Label::kNeutral || label == Label::kContradiction ? Label::kNotEntailment : label;
}

// Whether predicting `predicted` is right, where either may be two-way.
inline bool Agree(Label gold, Label predicted) {
  const bool two_way = gold == Label::kNotEntailment || predicted == Label::kNotEntailment;
  return two_way ? Merged(gold) == Merged(predicted) : gold == predicted;
}

// Lower case, with underscores for spaces and hyphens: how names of labels and columns compare.
std::string PlainName(std::string_view name);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_LABELS_H_
