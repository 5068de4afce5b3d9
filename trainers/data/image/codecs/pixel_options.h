#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_PIXEL_OPTIONS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_PIXEL_OPTIONS_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

// The sample values that become black and white.
struct PixelRange {
  // Clips what is outside the range. NaN becomes black.
  uint8_t ToByte(double value) const {
    const double level = 255 * (value - low) / (high - low);
    return level > 0 ? static_cast<uint8_t>(std::nearbyint(std::min(level, 255.0))) : 0;
  }

  double low = 0;
  double high = 255;
};

// How an image file becomes RGB bytes. The flags of the same names say what each means.
struct PixelOptions {
  bool changes_values() const { return pixel_range || !bands.empty(); }

  // Returns the bands, from 0, that become red, green and blue. Throws InputError if the image has
  // too few, or has no three that are the obvious ones.
  std::array<int, 3> ChooseBands(int count) const;

  bool exif_rotate = true;
  std::optional<PixelRange> pixel_range;
  std::vector<int> bands;  // None, one or three, counted from 1.
};

// Applies the options to an image of 8-bit samples. A range that goes beyond 0 to 255 is meant for
// deeper images, and changes nothing here.
void ApplyToBytes(const PixelOptions& options, RgbxImage& image);

// Returns true if the image is nearly black, or nearly of one colour.
bool IsBlackOrFlat(const RgbxImage& image);

// Takes an image whose fourth bytes are its alpha. Pillow drops those, and so does this, unless the
// colours alone are blank. It then puts a dark drawing on white, and a light one on black.
void ShowDrawing(RgbxImage& image);

inline constexpr char kPixelRangeAdvice[] =
    "; if they have more than 8 bits, give the values for black and white with --pixel_range, such "
    "as 0,4095";

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_PIXEL_OPTIONS_H_
