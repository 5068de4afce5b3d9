// Converts between feature maps, [N, C, H, W], and a matrix with a row for each pixel.
// Channels-last maps are not copied.

#ifndef LOCKSTEP_MODELS_OPS_PLAIN_PIXEL_ROWS_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_PIXEL_ROWS_H_

#include <torch/types.h>

namespace lockstep {

inline at::Tensor PixelRows(const at::Tensor& maps) {
  return maps.permute({0, 2, 3, 1}).contiguous().flatten(0, 2);
}

inline at::Tensor MapsOf(const at::Tensor& rows, int64_t height, int64_t width) {
  return rows.unflatten(0, {rows.size(0) / (height * width), height, width}).permute({0, 3, 1, 2});
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_PIXEL_ROWS_H_
