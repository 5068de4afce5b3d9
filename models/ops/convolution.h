#ifndef LOCKSTEP_MODELS_OPS_CONVOLUTION_H_
#define LOCKSTEP_MODELS_OPS_CONVOLUTION_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

// Computes at::conv2d with a square kernel, padding of half its size and no bias. On the CPU in
// float32 it uses winograd.h or patch_convolution.h where they suit, and otherwise calls oneDNN
// directly, because on one thread LibTorch sends 1x1 convolutions to a much slower path.
at::Tensor Convolve(const at::Tensor& x, const at::Tensor& weight, int64_t stride, int64_t groups);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CONVOLUTION_H_
