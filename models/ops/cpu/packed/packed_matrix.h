// Matrix products by oneDNN. LibTorch would lay the weights out for oneDNN's
// kernel again in every product.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PACKED_PACKED_MATRIX_H_
#define LOCKSTEP_MODELS_OPS_CPU_PACKED_PACKED_MATRIX_H_

#include <torch/types.h>

#include "models/ops/cpu/activations.h"
#include "models/ops/cpu/packed/onednn.h"

namespace lockstep {

// The right factor of products.
class PackedMatrix {
 public:
  // `matrix` is contiguous, or its transpose is. It is packed in `type`, and multiplies rows of
  // that type into that type, except that one in int8 multiplies uint8 into int32.
  PackedMatrix(const at::Tensor& matrix, at::ScalarType type);

  int64_t columns() const { return layout_.get_dims()[1]; }

  // `x` and `y` have `rows` rows with no gaps. `bias` is a row that is added, or null.
  void Multiply(const void* x, int64_t rows, const float* bias, void* y) const;
  // Does the same in a floating type, and shares the columns out among the threads.
  void MultiplyByPanels(Activations x, int64_t rows, const float* bias, Activations y) const;

 private:
  // `part` is the layout of some or all of the columns.
  dnnl::matmul::primitive_desc Describe(int64_t rows, const onednn::Layout& part,
                                        bool has_bias) const;

  onednn::Layout layout_;
  size_t key_;
  at::Tensor packed_;
};

// Returns x matrix + bias, for `x` of the matrix's floating type. `bias` may be undefined.
at::Tensor MultiplyPacked(const at::Tensor& x, const PackedMatrix& matrix, const at::Tensor& bias);

// Computes out = a^T b, or adds that to `out`. `a` is [depth, rows] and `b` [depth, columns], in
// bfloat16. All are contiguous.
void MultiplyTransposedInBf16(int64_t depth, Activations a, int64_t rows, Activations b,
                              int64_t columns, bool adds, float* out);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PACKED_PACKED_MATRIX_H_
