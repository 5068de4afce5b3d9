// The flags with which nli answers rows, and does not train.

#ifndef LOCKSTEP_TRAINERS_CLI_ANSWER_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_ANSWER_FLAGS_H_

#include <optional>

#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/text/predict/predict_options.h"

extern lockstep::FlagGroup answer_flags;

namespace lockstep {

// Returns nothing if none of the flags is given. Throws InputError.
std::optional<PredictOptions> PredictOptionsFromFlags(CommandLine& command_line,
                                                      const NliOptions& nli);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_ANSWER_FLAGS_H_
