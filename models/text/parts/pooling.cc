#include "models/text/parts/pooling.h"

#include <torch/types.h>

#include <cmath>

#include "models/ops/plain/at_least_float.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/parts/text_config.h"

namespace lockstep {

at::Tensor PooledTokens(const PackedBatch& batch, Pooling pooling) {
  if (pooling == Pooling::kFirst) return batch.firsts + batch.unpooled;
  return pooling == Pooling::kLast ? batch.lasts : at::Tensor();
}

at::Tensor Pool(const at::Tensor& states, const PackedBatch& batch, Pooling pooling) {
  if (const at::Tensor tokens = PooledTokens(batch, pooling); tokens.defined())
    return states.index_select(0, tokens);

  const at::Tensor grid = batch.ToGrid(AtLeastFloat(states));  // [B, L, C]
  const at::Tensor places = at::arange(grid.size(1), batch.ids.options());
  const at::Tensor counts =
      (batch.mask.flatten(1) & places.ge(batch.unpooled.unsqueeze(1))).unsqueeze(2);  // [B, L, 1]
  if (pooling == Pooling::kMax) return std::get<0>(grid.masked_fill(~counts, -INFINITY).max(1));

  at::Tensor weights = counts.to(grid.dtype());
  if (pooling == Pooling::kWeightedMean) weights = weights * (places + 1).unsqueeze(1);
  const at::Tensor total = weights.sum(1);
  return (grid * weights).sum(1) / (pooling == Pooling::kSumOverRoot ? total.sqrt() : total);
}

}  // namespace lockstep
