#include "models/vision/pixels.h"

#include <torch/torch.h>

#include "distributed/upload.h"

namespace lockstep {

at::Tensor NormalizePixels(const at::Tensor& bytes, at::ScalarType dtype) {
  const at::Tensor mean = at::tensor({0.485, 0.456, 0.406}, at::kDouble);
  const at::Tensor deviation = at::tensor({0.229, 0.224, 0.225}, at::kDouble);
  // Repeated along a row, because broadcasting over three channels defeats vectorisation.
  const auto along_row = [&](const at::Tensor& values) {
    return Upload(values.to(dtype).expand({bytes.size(2), 3}).contiguous(), bytes.device());
  };
  at::Tensor pixels = bytes.to(dtype);
  at::addcmul_out(pixels, along_row(-mean / deviation), pixels, along_row(1 / (255 * deviation)));
  return pixels.permute({0, 3, 1, 2});
}

}  // namespace lockstep
