// The decoder of each image format, among which decode.h chooses.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_FORMATS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_FORMATS_H_

#include <cstdint>
#include <string_view>

#include "distributed/base/input_error.h"
#include "trainers/data/image/bitmap/image.h"
#include "trainers/data/image/codecs/pixel_options.h"

namespace lockstep {

// This is over twice any camera's resolution. It bounds the memory that a bad header can claim.
inline constexpr uint64_t kMaxPixels = 500'000'000;

inline constexpr uint32_t kLongestSide = 100'000;

// Checks the size that a file's header states. Throws InputError if it is empty or above the limit.
inline Size CheckedSize(uint32_t width, uint32_t height) {
  if (width == 0 || height == 0) throw InputError("it has no pixels");
  if (uint64_t{width} * height > kMaxPixels) {
    throw InputError("it has ", width, " x ", height, " pixels, above the limit of ",
                     kMaxPixels / 1'000'000, " million");
  }
  if (width > kLongestSide || height > kLongestSide) {
    throw InputError("it has ", width, " x ", height, " pixels, and the limit for a side is ",
                     kLongestSide);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

// Decodes 1 to 32 bits a pixel, with a palette, bit masks or run lengths. Throws InputError.
void DecodeBmp(std::string_view bytes, RgbxImage& image);

// Takes the first frame, and drops transparency, as Pillow does. Throws InputError.
void DecodeGif(std::string_view bytes, RgbxImage& image);

// Decodes grey, colour and CMYK files to the pixels of Pillow's convert("RGB"). Like Pillow, it
// ignores EXIF orientation and harmless damage, and refuses a truncated file. It skips
// most of the work outside `wanted`. Throws InputError.
void DecodeJpeg(std::string_view bytes, RgbxImage& image, const Wanted& wanted);

// Decodes to the pixels of Pillow's convert("RGB"): transparency and gamma are dropped. Without a
// range, 16-bit samples keep their high byte, also where Pillow clips them. Throws InputError.
void DecodePng(std::string_view bytes, RgbxImage& image, const PixelOptions& options);

// Decodes binary and plain-text PGM and PPM. Throws InputError.
void DecodePnm(std::string_view bytes, RgbxImage& image, const PixelOptions& options);

// Takes the first page, and drops transparency. As in Pillow, a TIFF file's own orientation is
// always applied. Throws InputError.
void DecodeTiff(std::string_view bytes, RgbxImage& image, const PixelOptions& options);

// Takes an animation's first frame, and drops transparency. Throws InputError.
void DecodeWebp(std::string_view bytes, RgbxImage& image);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_FORMATS_H_
