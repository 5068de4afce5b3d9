#ifndef LOCKSTEP_TRAINERS_CLI_OUTPUT_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_OUTPUT_FLAGS_H_

#include "absl/flags/declare.h"
#include "trainers/cli/flag_group.h"

// The flag of every program that writes a file of the user's naming.

extern lockstep::FlagGroup output_flags;
ABSL_DECLARE_FLAG(bool, overwrite);

#endif  // LOCKSTEP_TRAINERS_CLI_OUTPUT_FLAGS_H_
