// Winograd's method for layers with so few channels that one run of tiles is too little work to
// split among threads. Each thread takes whole runs, and all channels at once.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_NARROW_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_NARROW_H_

#include "models/ops/cpu/gemm.h"

namespace lockstep::winograd {

bool IsNarrow(const ConvolutionShape& shape);

void ConvolveNarrow(const ConvolutionShape& shape, bool backward, const float* from,
                    const float* weight, float* to);
void NarrowWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                          float* d_weight);

}  // namespace lockstep::winograd

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_NARROW_H_
