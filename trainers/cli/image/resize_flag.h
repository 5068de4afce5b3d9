#ifndef LOCKSTEP_TRAINERS_CLI_IMAGE_RESIZE_FLAG_H_
#define LOCKSTEP_TRAINERS_CLI_IMAGE_RESIZE_FLAG_H_

#include <optional>

#include "models/vision/image_size.h"
#include "trainers/cli/flag_group.h"

extern lockstep::FlagGroup resize_flags;

namespace lockstep {

// Returns nothing if the flag is not given. Throws InputError.
std::optional<ResizeMode> ResizeFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_IMAGE_RESIZE_FLAG_H_
