// The passes over memory of a fused batch norm, residual add and activation. Its operands
// are matrices of rows by channels, which is what channels-last is. Each function works on some
// rows of one group, so its caller decides the threading.

#ifndef LOCKSTEP_MODELS_OPS_CPU_BATCH_NORM_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_BATCH_NORM_KERNELS_H_

#include <cstdint>
#include <optional>

#include "models/ops/cpu/activations.h"
#include "models/ops/plain/activation_kind.h"

namespace lockstep {

// The channel count must be a multiple of this.
inline constexpr int64_t kKernelChannels = 8;

struct RowsShape {
  int64_t rows;
  int64_t channels;
};

// The ReLU's mask takes a byte for this many elements, which is enough for the narrowest vectors.
inline constexpr int64_t kElementsPerMaskByte = 4;
// Highway may read this far past a vector's bits.
inline constexpr int64_t kSpareMaskBytes = 8;

// y = activation(x * scale + shift + residual). `coefficients` is [2, channels]: scale and shift.
struct NormOutput {
  const float* coefficients;
  std::optional<Activation> activation;  // Only a ReLU may follow a residual in training.
  uint8_t* mask;  // If it is set, it has a bit for each element that a ReLU cut.
};

// The norm's upstream gradient is dy times the activation's slope.
struct Upstream {
  Activations dy;
  NormOutput output;
};

// With d = x - centre, adds each channel's sum of d to sums[0, channels), and of d * d to
// sums[channels, 2 * channels). A centre near the mean keeps the one-pass variance accurate.
void AddMoments(RowsShape shape, Activations x, const float* centre, double* sums);

// Does the same for the upstream gradient g and for g * d.
void AddGradientMoments(RowsShape shape, Upstream upstream, Activations x, const float* centre,
                        double* sums);

// `residual` may be null.
void Normalize(RowsShape shape, Activations x, NormOutput output, Activations residual,
               Activations y);

// dx = g * a + (x - mean) * b + c, and d_residual = g unless null. `coefficients` is [4, channels]:
// a, mean, b and c.
void NormalizeBackward(RowsShape shape, Upstream upstream, Activations x, const float* coefficients,
                       Activations dx, Activations d_residual);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_BATCH_NORM_KERNELS_H_
