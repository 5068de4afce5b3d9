// The flags that say how a text model answers, in `predict` and `nli`.

#ifndef LOCKSTEP_TRAINERS_CLI_TEXT_ANSWER_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_TEXT_ANSWER_FLAGS_H_

#include <optional>

#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/text/predict/predict_options.h"

extern lockstep::FlagGroup answer_flags;

namespace lockstep {

// The result names no input or output. Throws InputError.
PredictOptions PredictOptionsFromFlags(CommandLine& command_line);

std::optional<int64_t> TopKFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_TEXT_ANSWER_FLAGS_H_
