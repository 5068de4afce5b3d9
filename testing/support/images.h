#ifndef LOCKSTEP_TESTING_SUPPORT_IMAGES_H_
#define LOCKSTEP_TESTING_SUPPORT_IMAGES_H_

#include <array>
#include <vector>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

// Pixel (x, y) is red x, green y and a scrambled blue.
inline RgbxImage CoordinateImage(Size size) {
  RgbxImage image;
  image.Reset(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      uint8_t* pixel = image.row(y) + x * RgbxImage::kPixelBytes;
      pixel[0] = x;
      pixel[1] = y;
      pixel[2] = x * 73 + y * y * 151;
    }
  }
  return image;
}

using Rgb = std::array<int, 3>;

inline Rgb PixelAt(const RgbxImage& image, int x, int y) {
  const uint8_t* pixel = image.row(y) + x * RgbxImage::kPixelBytes;
  return {pixel[0], pixel[1], pixel[2]};
}

inline Rgb PixelAt(const PlanarImage& image, int x, int y) {
  const int i = y * image.size().width + x;
  return {image.plane(0)[i], image.plane(1)[i], image.plane(2)[i]};
}

// One row.
inline PlanarImage PlanarRow(const std::vector<Rgb>& pixels) {
  PlanarImage image;
  image.Reset({static_cast<int>(pixels.size()), 1});
  for (size_t i = 0; i < pixels.size(); ++i) {
    for (int channel = 0; channel < 3; ++channel) image.plane(channel)[i] = pixels[i][channel];
  }
  return image;
}

}  // namespace lockstep

#endif  // LOCKSTEP_TESTING_SUPPORT_IMAGES_H_
