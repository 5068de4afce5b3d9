// 3x3 convolutions of stride 1 by Winograd's method, with the layouts of
// ConvolutionShape. They take about a third of the arithmetic, with a few times the error.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_H_

#include "models/ops/cpu/gemm.h"

namespace lockstep {

// The batch size is ignored, so that an image takes the same path on any number of ranks.
bool SuitsWinograd(const ConvolutionShape& shape);

void WinogradForward(const ConvolutionShape& shape, const float* x, const float* weight, float* y);
void WinogradInputGradient(const ConvolutionShape& shape, const float* dy, const float* weight,
                           float* dx);
void WinogradWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                            float* d_weight);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_H_
