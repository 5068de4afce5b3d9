#ifndef LOCKSTEP_MODELS_TEXT_PARTS_PACKED_BATCH_H_
#define LOCKSTEP_MODELS_TEXT_PARTS_PACKED_BATCH_H_

#include <span>
#include <vector>

#include "models/ops/attention.h"
#include "models/text/parts/text_config.h"
#include "models/text/tokenizer/pair_template.h"

namespace lockstep {

using Sequences = std::vector<std::span<const Token>>;

struct PackedShape {
  // Returns a shape that holds each of the batches, with a filler sequence or more. It is one of
  // few, so that updates can share graphs. No sequence may be longer than `max_length`.
  static PackedShape RoundedFor(const std::vector<Sequences>& batches, int64_t max_length);

  bool operator==(const PackedShape&) const = default;

  int64_t sequences = 1;
  int64_t columns = 1;
  int64_t tokens = 1;
};

// A text model's inputs, with one element for each of the T packed tokens.
struct PackedBatch : PackedLayout {
  PackedBatch(const Sequences& sequences, const TextConfig& config, c10::Device device,
              int64_t columns = 0);

  // Appends filler sequences until the batch has that shape.
  static PackedBatch Filled(Sequences sequences, PackedShape shape, const TextConfig& config,
                            c10::Device device);

  std::vector<at::Tensor*> Tensors() {
    return {&firsts, &lasts,       &bounds,    &to_grid,   &from_grid, &mask,
            &ids,    &token_types, &positions, &is_filler, &unpooled};
  }

  std::vector<int64_t> lengths;  // The host has these, one for each sequence.
  at::Tensor is_filler;          // [B]. It is undefined unless the batch was filled.
  at::Tensor unpooled;  // [B]. Pooling leaves out so many tokens at the start of each sequence.
  at::Tensor ids;
  at::Tensor token_types;
  at::Tensor positions;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_PARTS_PACKED_BATCH_H_
