// Parts of a transformer's forward pass that keep nothing for a backward one. They compute in
// float32, and read and write activations in float32 or bfloat16.

#ifndef LOCKSTEP_MODELS_OPS_CPU_INFERENCE_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_INFERENCE_KERNELS_H_

#include <cstdint>

namespace lockstep {

// One head's part of a sequence's rows, which are `stride` elements apart.
struct HeadRows {
  void* data;
  int64_t count;
  int64_t stride;
};

struct HeadOperands {
  HeadRows queries, keys, values, out;
  int64_t head_dim;
  float scale;
  bool is_bf16;
};

// Computes out = softmax(scale * queries keys^T) values.
void AttendHead(const HeadOperands& head);

// All rows have `columns` elements, and no gaps. `branch` and `input` are in bfloat16 if `is_bf16`.
struct NormRows {
  const float* residual;
  const void* branch;
  const float* weight;
  const float* bias;  // It may be null.
  float* stream;
  void* input;
  int64_t columns;
  float epsilon;
  bool post_norm;
  bool is_bf16;
};

// Computes input = LayerNorm(residual + branch) for the rows from `first` to `end`. The stream gets
// the same with `post_norm`, and otherwise the sum.
void AddNormRows(const NormRows& rows, int64_t first, int64_t end);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_INFERENCE_KERNELS_H_
