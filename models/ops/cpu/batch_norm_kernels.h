// The passes over memory of a fused batch norm, residual add and ReLU. Activations are float32
// matrices of rows by channels, which is what channels-last is. Each function works on some rows
// of one group, so its caller decides the threading.

#ifndef LOCKSTEP_MODELS_OPS_CPU_BATCH_NORM_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_BATCH_NORM_KERNELS_H_

#include <cstdint>

namespace lockstep {

// The channel count must be a multiple of this.
inline constexpr int64_t kKernelChannels = 16;

struct RowsShape {
  int64_t rows;
  int64_t channels;
};

// The ReLU's mask takes a byte for this many elements, which is enough for the narrowest vectors.
inline constexpr int64_t kElementsPerMaskByte = 4;
// Highway may read this far past a vector's bits.
inline constexpr int64_t kSpareMaskBytes = 8;

// The norm's upstream gradient is dy, but zero where the optional mask has a bit set.
struct Upstream {
  const float* dy;
  const uint8_t* mask;
};

// With d = x - centre, adds each channel's sum of d to sums[0, channels), and of d * d to
// sums[channels, 2 * channels). A centre near the mean keeps the one-pass variance accurate.
void AddMoments(RowsShape shape, const float* x, const float* centre, double* sums);

// Does the same for the upstream gradient g and for g * d.
void AddGradientMoments(RowsShape shape, Upstream upstream, const float* x, const float* centre,
                        double* sums);

// y = x * scale + shift, plus `residual` unless null, and then a ReLU if asked. `coefficients` is
// [2, channels]: scale and shift. The mask is optional.
void Normalize(RowsShape shape, const float* x, const float* coefficients, const float* residual,
               bool relu, float* y, uint8_t* mask);

// dx = g * a + (x - mean) * b + c, and d_residual = g unless null. `coefficients` is [4, channels]:
// a, mean, b and c.
void NormalizeBackward(RowsShape shape, Upstream upstream, const float* x,
                       const float* coefficients, float* dx, float* d_residual);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_BATCH_NORM_KERNELS_H_
