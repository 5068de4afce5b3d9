#ifndef LOCKSTEP_TRAINERS_VISION_PIXEL_CACHE_H_
#define LOCKSTEP_TRAINERS_VISION_PIXEL_CACHE_H_
#include "trainers/vision/image_setup.h"

namespace lockstep {

// Has the run's loaders keep small copies of its large images. `least_crop_area` is the least share
// of an image in a training view.
void CachePixels(double least_crop_area, ImageSetup& setup);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_PIXEL_CACHE_H_
