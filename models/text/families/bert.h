#ifndef LOCKSTEP_MODELS_TEXT_FAMILIES_BERT_H_
#define LOCKSTEP_MODELS_TEXT_FAMILIES_BERT_H_

#include <torch/types.h>

namespace lockstep {

// Returns MPNet's bucket for each distance from a key to its query, from 1 - length up. Beyond 8, a
// bucket starts at each power of the root of 2. Integers keep those edges the same on every device.
at::Tensor DistanceBuckets(int64_t length, const at::TensorOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_FAMILIES_BERT_H_
