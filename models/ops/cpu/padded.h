#ifndef LOCKSTEP_MODELS_OPS_CPU_PADDED_H_
#define LOCKSTEP_MODELS_OPS_CPU_PADDED_H_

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

// Rounds `rows` rows of `columns` values to bfloat16, and gives each element of `to` the values of
// two neighbouring rows. What is left of `to`, whose columns are whole vectors, gets zeros.
void CopyInPairs(Activations from, int64_t stride, int64_t rows, int64_t columns, Padded to);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PADDED_H_
