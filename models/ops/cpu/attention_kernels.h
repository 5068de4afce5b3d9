// The steps of attention within one head, on float32 matrices that stay in the cache. Scores have a
// row for each key, so that a softmax needs no sum across a vector.

#ifndef LOCKSTEP_MODELS_OPS_CPU_ATTENTION_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_ATTENTION_KERNELS_H_

#include <cstdint>

#include "models/ops/cpu/activations.h"
#include "models/ops/cpu/matrix.h"

namespace lockstep {

// A matrix whose rows are padded to whole vectors. The kernels read and write the padding too.
struct Padded {
  static constexpr int64_t kMultiple = 16;
  static int64_t StrideFor(int64_t columns) {
    return (columns + kMultiple - 1) / kMultiple * kMultiple;
  }

  int64_t stride() const { return StrideFor(columns); }
  int64_t size() const { return rows * stride(); }
  float& At(int64_t row, int64_t column) const { return data[row * stride() + column]; }
  Padded Rows(int64_t first, int64_t count) const {
    return {data + first * stride(), count, columns};
  }
  Matrix matrix() const { return {data, rows, columns, stride()}; }

  float* data;
  int64_t rows;
  int64_t columns;
};

// These copy between a matrix and rows that are `stride` elements apart. The padding gets zeros.
void CopyIn(Activations from, int64_t stride, Padded to);
void CopyOut(Padded from, Activations to, int64_t stride);
void Transpose(Padded from, Padded to);

// Computes out = a b, or adds that to `out`. Unlike Gemm, it does not pack its factors.
void MultiplyPadded(Matrix a, Padded b, bool adds, Padded out);

// Replaces each column x with softmax(scale * x).
void SoftmaxColumns(float scale, Padded x);

// Replaces the gradient of the softmax `p` with the gradient of its input.
void SoftmaxColumnsBackward(float scale, Padded p, Padded gradient);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_ATTENTION_KERNELS_H_
