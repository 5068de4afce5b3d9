// The operations that RandAugment adds to those of color.h, with the arithmetic of torchvision on
// Pillow images.
#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RAND_AUGMENT_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RAND_AUGMENT_H_

#include <array>

#include "trainers/data/image/bitmap/image.h"

namespace lockstep {

// Gives each pixel the source's nearest to (a x + b y + c, d x + e y + f), or black outside it.
void Warp(const std::array<double, 6>& matrix, const PlanarImage& source, PlanarImage& out);

// Returns Warp's matrix for a counter-clockwise turn about the centre.
std::array<double, 6> Rotation(double degrees, Size size);

// Blends with a smoothed copy. 1 is no change.
void AdjustSharpness(float factor, const PlanarImage& source, PlanarImage& out);

void Posterize(int bits, PlanarImage& image);

// Inverts the values from `threshold` up.
void SolarizeFrom(float threshold, PlanarImage& image);

// These stretch each channel's range, and flatten each channel's histogram.
void AutoContrast(PlanarImage& image);
void Equalize(PlanarImage& image);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_AUGMENT_RAND_AUGMENT_H_
