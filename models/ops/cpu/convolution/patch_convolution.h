// Convolutions of one group, as products with the patches of their input.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_PATCH_CONVOLUTION_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_PATCH_CONVOLUTION_H_

#include "models/ops/cpu/matrix.h"

namespace lockstep {

// Returns true if these are faster than oneDNN's kernels, which lead with few input channels.
bool SuitsPatches(const ConvolutionShape& shape);

void PatchForward(const ConvolutionShape& shape, const float* x, const float* weight, float* y);
void PatchInputGradient(const ConvolutionShape& shape, const float* dy, const float* weight,
                        float* dx);
void PatchWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                         float* d_weight);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_PATCH_CONVOLUTION_H_
