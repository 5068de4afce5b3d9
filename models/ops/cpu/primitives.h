// Float32 building blocks of the CPU kernels. Products and convolutions go through product.h or
// oneDNN, which, unlike LibTorch's MKL, pick their kernels by the instruction set and not the
// vendor.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PRIMITIVES_H_
#define LOCKSTEP_MODELS_OPS_CPU_PRIMITIVES_H_

#include <cstdint>

#include "models/ops/cpu/matrix.h"

namespace lockstep {

// Computes out = a b, or adds that to `out`, which has `stride` elements from row to row.
void Gemm(const Matrix& a, const Matrix& b, bool adds, float* out, int64_t stride);
// Gemm takes this way on a processor with AVX-512.
void GemmByOneDnn(const Matrix& a, const Matrix& b, bool adds, float* out, int64_t stride);
// Computes out = a b + bias, where `out` has no gaps and `bias` is one row, or null.
void GemmWithBias(const Matrix& a, const Matrix& b, const float* bias, float* out);

// oneDNN's kernels for a shape are made once on each thread, and kept.
void ConvolutionForward(const ConvolutionShape& shape, const float* x, const float* weight,
                        float* y);
void ConvolutionInputGradient(const ConvolutionShape& shape, const float* dy, const float* weight,
                              float* dx);
void ConvolutionWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                               float* d_weight);

// The mask is a hash of the key and each element's index, so the backward pass can recompute it and
// nothing is stored.
struct DropoutMask {
  uint64_t key;
  float probability;
};

// Computes out = dropout(x) + residual for `count` elements. `first` is the index, in the whole
// tensor, of the element that the pointers point to. `residual` may be null, and `out` may be `x`.
void ApplyDropout(DropoutMask mask, int64_t first, int64_t count, const float* x,
                  const float* residual, float* out);

// Replaces each row x with softmax(scale * x).
void SoftmaxRows(int64_t rows, int64_t columns, float scale, float* x);

// Replaces the gradient of the softmax `p` with the gradient of its input.
void SoftmaxRowsBackward(int64_t rows, int64_t columns, float scale, const float* p,
                         float* gradient);

// Computes out = GELU(x) or, if `dy` is not null, the gradient of x.
void Gelu(int64_t count, const float* x, const float* dy, float* out);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PRIMITIVES_H_
