#ifndef LOCKSTEP_MODELS_TEXT_PACKED_BATCH_H_
#define LOCKSTEP_MODELS_TEXT_PACKED_BATCH_H_

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "models/text/text_config.h"
#include "models/text/tokenizer/pair_template.h"

namespace lockstep {

// B sequences laid end to end as T tokens, with no padding. Only attention needs them side by
// side, at the length L of the longest, and the indexes here take it there and back.
struct PackedBatch {
  PackedBatch(const std::vector<std::span<const Token>>& sequences, const TextConfig& config,
              c10::Device device);

  at::Tensor ids;        // [T]
  at::Tensor segments;   // [T]
  at::Tensor positions;  // [T]
  at::Tensor firsts;     // [B], where each sequence starts.
  at::Tensor lasts;      // [B]
  at::Tensor bounds;     // [B + 1], the firsts and then T, as int32.
  at::Tensor to_grid;    // [B * L], the token in each cell. A row's first fills its empty cells.
  at::Tensor from_grid;  // [T], each token's cell.
  at::Tensor mask;       // [B, 1, 1, L], true for the cells that are not empty.
  bool causal = false;   // A token attends to none after it.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_PACKED_BATCH_H_
