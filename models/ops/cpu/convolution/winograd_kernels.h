// The linear maps of Winograd's F(4x4, 3x3), which gives a 4x4 tile of a 3x3 convolution from 36
// products in place of 144 (Lavin and Gray, 2016).

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_KERNELS_H_

#include <cstdint>

#include "models/ops/cpu/gemm.h"

namespace lockstep {

inline constexpr int kWinogradChannels = 16;

enum class WinogradMap {
  kInput,           // 6x6 pixels to 6x6 factors.
  kWeight,          // 3x3 weights to 6x6 factors.
  kOutput,          // 6x6 products to 4x4 pixels.
  kOutputGradient,  // The transpose of kOutput.
  kWeightGradient,  // The transpose of kWeight, which accumulates into its output.
};

// `from` and `to` are row-major square grids of pointers. Each pointer leads to `channels` floats,
// a multiple of kWinogradChannels.
void ApplyWinogradMap(WinogradMap map, const float* const* from, float* const* to,
                      int64_t channels);

// Computes out = a b, or out += a b, for matrices so small that Gemm's overhead would dominate. `b`
// is not transposed, and its width, which is also the stride of `out`, is a multiple of
// kWinogradChannels.
void MultiplySmall(const Matrix& a, const Matrix& b, bool add, float* out);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_KERNELS_H_
