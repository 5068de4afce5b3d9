// Colour operations with the arithmetic of torchvision on Pillow images, down to where it rounds
// and where it truncates: a bias of half a level in each would add up.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_COLOR_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_COLOR_H_

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

// These blend with black, with the image's mean grey, and with each pixel's grey. 1 is no change.
void AdjustBrightness(float factor, PlanarImage& image);
void AdjustContrast(float factor, PlanarImage& image);
void AdjustSaturation(float factor, PlanarImage& image);

// Rotates the hue by `turns` of the full circle, through 8-bit HSV.
void AdjustHue(float turns, PlanarImage& image);

void MakeGrey(PlanarImage& image);

// Inverts the values from 128 up.
void Solarize(PlanarImage& image);

// These are the BYOL authors' colour jitter. Their code uses floats, so these round to nearest.
void OffsetBrightness(float offset, PlanarImage& image);       // An offset of 1 is the whole range.
void AdjustChannelContrast(float factor, PlanarImage& image);  // It pivots on each channel's mean.
void AdjustHsv(float hue_turns, float saturation_factor, PlanarImage& image);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_COLOR_H_
