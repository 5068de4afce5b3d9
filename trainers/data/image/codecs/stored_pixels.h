#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_STORED_PIXELS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_STORED_PIXELS_H_

#include <string>

#include "models/io/value.h"
#include "trainers/data/image/codecs/pixel_options.h"

namespace lockstep {

// Models and shards keep PixelOptions under the names of the flags. Throws InputError.
PixelOptions StoredPixels(const Value& flags);
Value::Dict StorePixels(const PixelOptions& options);

// Returns the --pixel_range and --bands that give these options, or "" for the defaults.
std::string PixelFlagsText(const PixelOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_STORED_PIXELS_H_
