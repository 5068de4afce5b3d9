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
  // Puts its indices on the device, so that the methods below upload nothing.
  BatchShuffle(const std::vector<int64_t>& order, Collectives& collectives, c10::Device device);

  int64_t global_size() const { return unshuffle_.size(0); }

  // Turns this rank's share of the batch into its share of the shuffled batch. Each row travels
  // once, to the rank that needs it.
  at::Tensor Shuffle(const at::Tensor& rows) const;

  // Turns this rank's share of the shuffled batch into the whole batch in its original order.
  at::Tensor GatherUnshuffled(const at::Tensor& rows) const;

  std::vector<at::Tensor*> Tensors() { return {&sent_, &received_, &unshuffle_, &counts_}; }

 private:
  Collectives& collectives_;
  at::Tensor sent_;      // This rank's rows, by receiver.
  at::Tensor received_;  // Which of the rows that arrive belongs at each position.
  at::Tensor unshuffle_;
  // [2, ranks] on the host: how many rows go to each rank, and how many come from each.
  at::Tensor counts_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_SSL_BATCH_SHUFFLE_H_
