#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_HOLD_OUT_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_HOLD_OUT_H_

#include <cstdint>

#include "trainers/data/text/pairs.h"

namespace lockstep {

// Moves about `fraction` of each class's rows into a set of their own, and returns that. The texts
// and the seed decide which, and not their order. Rows with the same texts stay together, and each
// class keeps at least one. With `by_class` false, all labelled rows count as one class.
PairSet HoldOut(PairSet& set, double fraction, int64_t seed, bool by_class);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_HOLD_OUT_H_
