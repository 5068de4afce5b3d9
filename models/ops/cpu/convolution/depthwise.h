// Convolutions in which each channel has a filter of its own. They compute in float32, whatever the
// type of the activations. No sum depends on the number of threads.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DEPTHWISE_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DEPTHWISE_H_

#include "models/ops/cpu/activations.h"
#include "models/ops/cpu/matrix.h"

namespace lockstep {

// Returns true for filters of 3 or 5 with a stride of 1 or 2, and of 7 with a stride of 1.
bool SuitsDepthwise(const ConvolutionShape& shape);

// `bias` may be null.
void DepthwiseForward(const ConvolutionShape& shape, Activations x, Activations weight,
                      const float* bias, Activations y);
void DepthwiseInputGradient(const ConvolutionShape& shape, Activations dy, Activations weight,
                            Activations dx);
void DepthwiseWeightGradient(const ConvolutionShape& shape, Activations dy, Activations x,
                             Activations d_weight);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DEPTHWISE_H_
