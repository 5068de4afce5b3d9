#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CACHED_IMAGES_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CACHED_IMAGES_H_

#include <cstdint>
#include <functional>

#include "models/vision/image_size.h"
#include "trainers/data/image/augment/resize.h"
#include "trainers/data/image/datasets/image_source.h"

namespace lockstep {

// Returns the same images, each resized to what `size_for` gives for its own size. They are kept in
// memory up to a limit, so that a large photo is decoded once in a run. An image that `size_for`
// leaves as it is, is read afresh. The pixels do not depend on what was kept.
std::shared_ptr<const ImageSource> CacheImages(std::shared_ptr<const ImageSource> source,
                                               std::function<Size(Size)> size_for,
                                               Interpolation interpolation, int64_t most_bytes);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CACHED_IMAGES_H_
