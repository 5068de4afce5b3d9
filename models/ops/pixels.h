#ifndef LOCKSTEP_MODELS_OPS_PIXELS_H_
#define LOCKSTEP_MODELS_OPS_PIXELS_H_

#include <ATen/core/Tensor.h>

#include <array>

namespace lockstep {

// The mean and standard deviation of each colour, on a scale of 0 to 1. The defaults are
// ImageNet's.
struct Normalization {
  std::array<double, 3> mean = {0.485, 0.456, 0.406};
  std::array<double, 3> std = {0.229, 0.224, 0.225};
};

// Turns bytes [N, H, W, 3] into a normalised, channels-last [N, 3, H, W] with ATen's operators.
// Mixed images are floats on the same scale.
at::Tensor NormalizePixels(const at::Tensor& bytes, at::ScalarType dtype,
                           const Normalization& normalization = {});

namespace gpu {

// Does the same in one pass of Lockstep's CUDA kernel, which always computes in float32.
at::Tensor NormalizePixels(const at::Tensor& bytes, at::ScalarType dtype,
                           const Normalization& normalization = {});

}  // namespace gpu
}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PIXELS_H_
