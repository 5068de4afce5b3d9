#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RESIZE_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RESIZE_H_

#include <cstdint>
#include <vector>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

enum class Interpolation { kBilinear, kBicubic };

// `crop` is cut from the source and resized to `resized`. `window` of that is kept, and may flip.
struct Geometry {
  Rect crop;
  Size resized;
  Rect window;
  Interpolation interpolation = Interpolation::kBilinear;
  bool flip = false;
};

// Resizes as Pillow does: the filter widens when shrinking, and ends at the crop's edge. Holds
// working memory, so use one for each thread.
class Resizer {
 public:
  void Resize(const RgbxImage& source, const Geometry& geometry, PlanarImage& out);

 private:
  struct Axis;
  void ResizeRows(const uint8_t* in, size_t stride, int width, const Axis& axis, RgbxImage& out);

  RgbxImage filtered_;
  RgbxImage transposed_;
  std::vector<double> weights_;
  std::vector<int16_t> quantized_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RESIZE_H_
