#ifndef LOCKSTEP_DISTRIBUTED_OPTIMIZER_SHARDS_H_
#define LOCKSTEP_DISTRIBUTED_OPTIMIZER_SHARDS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "distributed/collectives.h"

namespace lockstep {

// Shares out the elements of a model's parameters evenly among the ranks, so that each keeps the
// optimizer's state, and makes the update, only for its own (ZeRO's first stage):
//
//   const OptimizerShards shards(parameters, rank.group);
//   // After a backward pass under DDP, for each parameter i:
//   Update(shards.Piece(i, parameters[i]), shards.Piece(i, parameters[i].grad()), state[i]);
//   shards.ExchangeParameters();
//
// A rank's share is one run of the parameters' memory, end to end, so a large tensor is cut too.
class OptimizerShards {
 public:
  // The parameters must be the same on all ranks, of one type and device, and with no gaps in
  // memory. One exchange of a rank sends at most `chunk` elements. `collectives` must outlive this.
  OptimizerShards(std::vector<at::Tensor> parameters, Collectives& collectives,
                  int64_t chunk = 1 << 23);

  // Returns a flat view, which may be empty, of this rank's part of a tensor that is laid out as
  // parameter `index` is.
  at::Tensor Piece(size_t index, const at::Tensor& whole) const;

  // Gives every rank the others' pieces of the parameters. Communicates.
  void ExchangeParameters() const;

  // Takes this rank's piece of some state for each parameter. Returns on rank 0 the whole tensors,
  // on the CPU, and nothing on the others. Communicates.
  std::vector<at::Tensor> GatherState(at::TensorList pieces) const;

 private:
  // Fills `wholes`, unless it is empty, with all ranks' pieces.
  void Gather(at::TensorList pieces, at::TensorList wholes) const;

  std::vector<at::Tensor> parameters_;
  Collectives& collectives_;
  int64_t chunk_;
  std::vector<int64_t> starts_ = {0};  // Each parameter's first element, and then the total.
};

}  // namespace lockstep

#endif  // LOCKSTEP_DISTRIBUTED_OPTIMIZER_SHARDS_H_
