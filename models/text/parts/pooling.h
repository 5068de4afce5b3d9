#ifndef LOCKSTEP_MODELS_TEXT_PARTS_POOLING_H_
#define LOCKSTEP_MODELS_TEXT_PARTS_POOLING_H_

#include <ATen/core/Tensor.h>

#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

// Maps the states of a batch's tokens, [T, C], to one vector for each sequence, [B, C].
at::Tensor Pool(const at::Tensor& states, const PackedBatch& batch, Pooling pooling);

// Returns the one token of each sequence that the pooling reads, or nothing if it reads them all.
at::Tensor PooledTokens(const PackedBatch& batch, Pooling pooling);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_PARTS_POOLING_H_
