// Multi-head attention within each sequence of a packed batch.

#ifndef LOCKSTEP_MODELS_OPS_ATTENTION_H_
#define LOCKSTEP_MODELS_OPS_ATTENTION_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/ops/plain/attend_options.h"

namespace lockstep {

// B sequences are packed end to end as T tokens, with no padding. The indexes here convert between
// that form and a padded grid of B rows and L columns, where L is the longest sequence's length.
struct PackedLayout {
  // The grid has at least so many columns.
  PackedLayout(const std::vector<int64_t>& lengths, c10::Device device, int64_t columns = 0);

  // The sequences are all of one length, so the tokens are the grid already.
  static PackedLayout Uniform(int64_t count, int64_t length, c10::Device device);

  // Maps [T, C] to [B, L, C], with zeros for the padding, and back.
  at::Tensor ToGrid(const at::Tensor& tokens) const;
  at::Tensor FromGrid(const at::Tensor& grid) const;

  at::Tensor firsts;     // [B], each sequence's first token.
  at::Tensor lasts;      // [B], each sequence's last token.
  at::Tensor bounds;     // [B + 1], `firsts` and then T, as int32: FlashAttention's cu_seqlens.
  at::Tensor to_grid;    // [B * L], the token in each cell. Padding repeats the row's first token.
  at::Tensor from_grid;  // [T], each token's cell.
  at::Tensor mask;       // [B, 1, 1, L], false for padding.
  bool causal = false;   // If set, no token attends to a later one.
  bool uniform = false;
};

// Keys and values are [T, heads, head_dim]. So are the queries and the result, or they have one row
// for each sequence if the batch is not causal. It uses the fastest implementation that applies.
// Without relative terms, its memory is in proportion to the sequences' length.
at::Tensor Attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                  const PackedLayout& batch, const AttendOptions& options);

// Attends from one token of each sequence, whose rows are `asking`, to `all`, where the sequences
// are of one length. The keys and values are never made: the queries go back through the keys'
// weights, and the values' weights apply to the weighted mean of the tokens. The keys' bias
// cancels.
at::Tensor AttendFromOneToken(const at::Tensor& asking, const at::Tensor& all,
                              const at::Tensor& qkv_weight, const at::Tensor& qkv_bias,
                              int64_t heads);

// Returns whether that is faster than projecting these tokens and calling Attend.
bool SuitsOneToken(const at::Tensor& all);

// Returns true if Attend would use AttendByFlash for keys like these, in a batch that is not
// uniform.
bool CanUseFlash(const at::Tensor& keys, double dropout);

// Pads the sequences to one length, and masks the padding. Works everywhere.
at::Tensor AttendPadded(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                        const PackedLayout& batch, const AttendOptions& options);

// Runs FlashAttention on the packed tokens. It needs a 16-bit type and an Ampere or later GPU, and
// cannot add relative terms.
at::Tensor AttendByFlash(const at::Tensor& queries, const at::Tensor& keys,
                         const at::Tensor& values, const PackedLayout& batch,
                         const AttendOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_ATTENTION_H_
