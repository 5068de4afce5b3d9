// Convolutions by oneDNN's direct kernels. The weights and their gradient are in float32, and the
// products in the type of the activations.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DIRECT_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DIRECT_H_

#include "models/ops/cpu/activations.h"
#include "models/ops/cpu/matrix.h"

namespace lockstep {

void DirectForward(const ConvolutionShape& shape, Activations x, Activations weight, Activations y);
void DirectInputGradient(const ConvolutionShape& shape, Activations dy, Activations weight,
                         Activations dx);
void DirectWeightGradient(const ConvolutionShape& shape, Activations dy, Activations x,
                          Activations d_weight);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_DIRECT_H_
