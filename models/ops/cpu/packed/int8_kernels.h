// The passes before and after a product in int8.

#ifndef LOCKSTEP_MODELS_OPS_CPU_PACKED_INT8_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_PACKED_INT8_KERNELS_H_

#include <cstdint>
#include <optional>

#include "models/ops/cpu/activations.h"
#include "models/ops/plain/activation_kind.h"

namespace lockstep {

// A byte b stands for (b - zero) * scale, where `zero` is a whole number.
struct ByteRange {
  float scale;
  float zero;
};

// Returns the narrowest range that holds the values and 0. Its scale is NaN unless all are finite.
ByteRange RangeOf(Activations x, int64_t count);

void Quantize(Activations x, int64_t count, ByteRange range, uint8_t* bytes);

// Gives each row its own range.
void QuantizeRows(Activations x, int64_t rows, int64_t columns, ByteRange* ranges, uint8_t* bytes);

// The first three are rows with a value for each output.
struct Dequantization {
  const float* weight_sums;
  const float* scales;
  const float* shifts;
  int64_t columns;
  std::optional<Activation> activation;
};

// Computes y = activation(sums * scales + shifts + residual), where `residual` may be null. The
// input's row i had the range ranges[i * range_step]. Into bfloat16, GELU is exact only to 3e-4.
void DequantizeRows(Dequantization how, int64_t rows, const ByteRange* ranges, int64_t range_step,
                    const int32_t* sums, Activations residual, Activations y);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_PACKED_INT8_KERNELS_H_
