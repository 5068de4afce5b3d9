#ifndef LOCKSTEP_TRAINERS_VISION_TRAINED_PIXELS_H_
#define LOCKSTEP_TRAINERS_VISION_TRAINED_PIXELS_H_

#include <string>

#include "models/io/value.h"
#include "trainers/data/image/codecs/pixel_options.h"

namespace lockstep {

// Returns how a model's training images were read. Takes BackboneFile::training_flags.
PixelOptions TrainedPixels(const Value& flags);

// Returns the --pixel_range and --bands that give these options, or "" for the defaults.
std::string PixelFlagsText(const PixelOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_TRAINED_PIXELS_H_
