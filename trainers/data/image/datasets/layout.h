// Moves pixels between layouts without changing them.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LAYOUT_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LAYOUT_H_

#include <cstdint>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

void Transpose(const RgbxImage& in, RgbxImage& out);

void SplitPlanes(const RgbxImage& in, PlanarImage& out);

// Writes exactly three bytes for each pixel: red, green, blue.
void JoinPlanes(const PlanarImage& in, uint8_t* rgb);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LAYOUT_H_
