// EXIF orientation: 1 is upright, and 2 to 8 name the flips and rotations that correct an image.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_ORIENTATION_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_ORIENTATION_H_

#include <string_view>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

// Reads a JPEG, PNG or WebP file's tag. Returns 1 if it has none, or if its metadata is damaged.
int ExifOrientation(std::string_view file);

void Orient(int orientation, RgbxImage& image);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_ORIENTATION_H_
