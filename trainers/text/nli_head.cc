#include "trainers/text/nli_head.h"

#include <algorithm>

namespace lockstep {

NliHead::NliHead(bool two_way)
    : classes(two_way ? std::vector{Label::kEntailment, Label::kNotEntailment}
                      : std::vector{Label::kEntailment, Label::kNeutral, Label::kContradiction}) {}

NliHead::NliHead(const std::vector<Label>& labels) : NliHead(labels.size() == 2) {
  for (const Label label : classes)
    model_classes.push_back(std::ranges::find(labels, label) - labels.begin());
}

std::vector<std::string> NliHead::Names() const {
  std::vector<std::string> names;
  for (const Label label : classes) names.push_back(NameOf(label));
  return names;
}

}  // namespace lockstep
