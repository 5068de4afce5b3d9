#ifndef LOCKSTEP_TRAINERS_HEADS_HEAD_START_H_
#define LOCKSTEP_TRAINERS_HEADS_HEAD_START_H_

#include <ATen/ATen.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "distributed/collectives.h"
#include "trainers/heads/linear_fit.h"
#include "trainers/targets/target.h"

namespace lockstep {

// The training set, as a head's fit reads it.
struct FrozenRows {
  int64_t count = 0;
  std::function<ParsedLabel(int64_t row)> label_of;
  // Returns the features of some rows, with NaN for a row that cannot be read.
  std::function<at::Tensor(const std::vector<int64_t>& rows)> features_of;
};

// Sets a new head to the linear model that fits the frozen features best, so that fine-tuning
// starts from a good classifier and does not distort the features to suit a random one (Kumar et
// al., 2022). With too many classes for that, it leaves the head as it is. It logs which it did,
// and communicates.
void FitHead(const Target& target, const FrozenRows& rows, const LinearModel& head,
             Collectives& collectives);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_HEADS_HEAD_START_H_
