#include "models/ops/cpu/gemm.h"

#include <oneapi/dnnl/dnnl.h>

#include <algorithm>
#include <new>

#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/product.h"

namespace lockstep {

void GemmByOneDnn(const Matrix& a, const Matrix& b, bool adds, float* out, int64_t stride) {
  const dnnl_status_t status =
      dnnl_sgemm(a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', a.height(), b.width(),
                 a.width(), 1, a.data, a.stride, b.data, b.stride, adds ? 1 : 0, out, stride);
  if (status != dnnl_success) throw std::bad_alloc();  // Valid arguments leave no other cause.
}

void Gemm(const Matrix& a, const Matrix& b, bool adds, float* out, int64_t stride) {
  if (MultiplySuitsProcessor()) return Multiply(a, b, {out, stride, adds});
  GemmByOneDnn(a, b, adds, out, stride);
}

void GemmWithBias(const Matrix& a, const Matrix& b, const float* bias, float* out) {
  if (MultiplySuitsProcessor())
    return Multiply(a, b, {.data = out, .stride = b.width(), .bias = bias});
  if (bias != nullptr)
    ParallelFor(a.height(),
                [&](int64_t row) { std::copy_n(bias, b.width(), out + row * b.width()); });
  Gemm(a, b, /*adds=*/bias != nullptr, out, b.width());
}

}  // namespace lockstep
