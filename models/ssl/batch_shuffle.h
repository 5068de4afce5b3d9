#ifndef LOCKSTEP_MODELS_SSL_BATCH_SHUFFLE_H_
#define LOCKSTEP_MODELS_SSL_BATCH_SHUFFLE_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "distributed/collectives.h"

namespace lockstep {

// Reorders a global batch that is shared out among the ranks. Row i of the shuffled batch is row
// order[i] of the original. Every rank must give the same order.
class BatchShuffle {
 public:
  BatchShuffle(std::vector<int64_t> order, Collectives& collectives)
      : order_(std::move(order)), collectives_(collectives) {}

  // From this rank's share of the batch to its share of the shuffled batch. Each row travels once,
  // to the rank that needs it.
  at::Tensor Shuffle(const at::Tensor& rows) const;

  // From this rank's share of the shuffled batch to the whole batch in its original order.
  at::Tensor GatherUnshuffled(const at::Tensor& rows) const;

 private:
  std::vector<int64_t> order_;
  Collectives& collectives_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_SSL_BATCH_SHUFFLE_H_
