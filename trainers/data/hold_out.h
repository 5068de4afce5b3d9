#ifndef LOCKSTEP_TRAINERS_DATA_HOLD_OUT_H_
#define LOCKSTEP_TRAINERS_DATA_HOLD_OUT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "trainers/data/text/pairs.h"

namespace lockstep {

// Returns a random number that only the row's texts and the seed decide.
uint64_t TurnOf(const Pair& row, int64_t seed);

// Takes each row's turn and Pair::label_number, and returns whether it is held out. That is about
// `fraction` of each class. Rows with the same texts stay together, and each class keeps at least
// one. With `by_class` false, all labelled rows count as one class.
std::vector<bool> HoldOut(std::span<const uint64_t> turns, std::span<const double> labels,
                          double fraction, bool by_class);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_HOLD_OUT_H_
