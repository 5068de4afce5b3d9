#ifndef LOCKSTEP_TRAINERS_TARGETS_CONFUSION_H_
#define LOCKSTEP_TRAINERS_TARGETS_CONFUSION_H_

#include <string>
#include <vector>

#include "trainers/targets/target.h"

namespace lockstep {

// Scores rows that each have one class: the accuracy, macro F1, each class's precision and recall,
// and the confusion matrix. The first three columns of `records` are the labelled class, the
// predicted class and that one's probability.
Scores ScoreOneClassARow(const std::vector<std::string>& names, const at::Tensor& records);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_CONFUSION_H_
