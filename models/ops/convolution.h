#ifndef LOCKSTEP_MODELS_OPS_CONVOLUTION_H_
#define LOCKSTEP_MODELS_OPS_CONVOLUTION_H_

#include <torch/types.h>

#include "models/ops/cpu/matrix.h"

namespace lockstep {

// Computes at::conv2d with a square kernel and padding of half its size. `bias` may be undefined.
// On the CPU it takes the fastest way in models/ops/cpu/convolution, which may be oneDNN's: on one
// thread LibTorch sends 1x1 convolutions to a much slower path. There a depthwise convolution keeps
// its input's type under autocast.
at::Tensor Convolve(const at::Tensor& x, const at::Tensor& weight, int64_t stride, int64_t groups,
                    const at::Tensor& bias = {});

ConvolutionShape ShapeOf(const at::Tensor& x, const at::Tensor& weight, int64_t stride);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CONVOLUTION_H_
