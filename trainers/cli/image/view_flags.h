// The flags that change a recipe of augmentations.
#ifndef LOCKSTEP_TRAINERS_CLI_IMAGE_VIEW_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_IMAGE_VIEW_FLAGS_H_

#include "trainers/cli/flag_group.h"
#include "trainers/data/image/augment/recipe.h"

extern lockstep::FlagGroup view_flags;

namespace lockstep {

ViewOverrides ViewOverridesFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_IMAGE_VIEW_FLAGS_H_
