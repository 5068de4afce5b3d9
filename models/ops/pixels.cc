#include "models/ops/pixels.h"

#include <torch/types.h>

#include "models/ops/cuda/operators.h"

namespace lockstep {
namespace {

// pixel = byte * scale + shift, for each colour.
struct ColorMap {
  explicit ColorMap(const Normalization& normalization) {
    for (size_t color = 0; color < 3; ++color) {
      scale[color] = 1 / (255 * normalization.std[color]);
      shift[color] = -normalization.mean[color] / normalization.std[color];
    }
  }

  std::array<double, 3> scale;
  std::array<double, 3> shift;
};

}  // namespace

at::Tensor NormalizePixels(const at::Tensor& bytes, at::ScalarType dtype,
                           const Normalization& normalization) {
  const ColorMap map(normalization);
  // The values are repeated along a row, as broadcasting over three channels defeats vectorisation.
  const auto along_row = [&](at::ArrayRef<double> values) {
    // They are filled in on the device, as a step that uploaded them could not be replayed.
    at::Tensor row = bytes.new_empty({bytes.size(2), 3}, dtype);
    for (int color = 0; color < 3; ++color) row.select(1, color).fill_(values[color]);
    return row;
  };
  at::Tensor pixels = bytes.to(dtype, /*non_blocking=*/false, /*copy=*/true);
  at::addcmul_out(pixels, along_row(map.shift), pixels, along_row(map.scale));
  return pixels.permute({0, 3, 1, 2});
}

at::Tensor gpu::NormalizePixels(const at::Tensor& bytes, at::ScalarType dtype,
                                const Normalization& normalization) {
  const ColorMap map(normalization);
  return OwnOperators()
      .normalize_pixels.call(bytes.contiguous(), map.scale, map.shift, dtype)
      .permute({0, 3, 1, 2});
}

}  // namespace lockstep
