#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_HEAD_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_HEAD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/data/text/labels.h"

namespace lockstep {

// The classifier of a run. Its classes are always entailment, neutral and contradiction, or
// entailment and not_entailment, in that order.
struct NliHead {
  // A new one.
  explicit NliHead(bool two_way);
  // A model's own, whose classes are `labels` in any order.
  explicit NliHead(const std::vector<Label>& labels);

  std::vector<std::string> Names() const;

  std::vector<Label> classes;
  std::vector<int64_t> model_classes;  // The model's number for each. Empty for a new one.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_HEAD_H_
