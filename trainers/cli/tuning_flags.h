#ifndef LOCKSTEP_TRAINERS_CLI_TUNING_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_TUNING_FLAGS_H_
#include <string>

#include "absl/flags/declare.h"
#include "trainers/cli/flag_group.h"
#include "trainers/recipes/tuning.h"

// The flags for learning labels that images and text have in common.

extern lockstep::FlagGroup tuning_flags;
ABSL_DECLARE_FLAG(std::string, test_data);

namespace lockstep {

// Throws InputError.
TuningChoices TuningChoicesFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_TUNING_FLAGS_H_
