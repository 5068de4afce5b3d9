// Matrix products in float32. They go through product.h or oneDNN, which, unlike LibTorch's MKL,
// pick their kernels by the instruction set and not the vendor.

#ifndef LOCKSTEP_MODELS_OPS_CPU_GEMM_H_
#define LOCKSTEP_MODELS_OPS_CPU_GEMM_H_

#include <cstdint>

#include "models/ops/cpu/matrix.h"

namespace lockstep {

// Computes out = a b, or adds that to `out`, which has `stride` elements from row to row.
void Gemm(const Matrix& a, const Matrix& b, bool adds, float* out, int64_t stride);
// Gemm takes this way on a processor with AVX-512.
void GemmByOneDnn(const Matrix& a, const Matrix& b, bool adds, float* out, int64_t stride);
// Computes out = a b + bias, where `out` has no gaps and `bias` is one row, or null.
void GemmWithBias(const Matrix& a, const Matrix& b, const float* bias, float* out);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_GEMM_H_
