#ifndef LOCKSTEP_MODELS_TEXT_PACKED_BATCH_H_
#define LOCKSTEP_MODELS_TEXT_PACKED_BATCH_H_

#include <span>
#include <vector>

#include "models/layers/attention.h"
#include "models/text/text_config.h"
#include "models/text/tokenizer/pair_template.h"

namespace lockstep {

using Sequences = std::vector<std::span<const Token>>;

// A text model's inputs, with one element for each of the T packed tokens.
struct PackedBatch : PackedLayout {
  PackedBatch(const Sequences& sequences, const TextConfig& config, c10::Device device,
              int64_t columns = 0);

  // Adds one sequence of filler, and widens the grid, so that batches have few different shapes and
  // can share graphs. The grid's columns are a power of two or the model's limit, and the tokens
  // are a multiple of them.
  static PackedBatch Rounded(Sequences sequences, const TextConfig& config, c10::Device device);

  std::vector<at::Tensor*> Tensors() {
    return {&firsts, &lasts, &bounds, &to_grid, &from_grid, &mask, &ids, &token_types, &positions};
  }

  std::vector<int64_t> lengths;  // The host has these, one for each sequence.
  at::Tensor ids;
  at::Tensor token_types;
  at::Tensor positions;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_PACKED_BATCH_H_
