#ifndef LOCKSTEP_TRAINERS_CLI_TEXT_QUESTION_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_TEXT_QUESTION_FLAGS_H_

#include <optional>

#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/text/predict/predict_options.h"

// The flags with which nli answers rows, and does not train. They include answer_flags.
extern lockstep::FlagGroup question_flags;

namespace lockstep {

// Returns nothing if no flag asks for answers. Throws InputError.
std::optional<PredictOptions> QuestionsFromFlags(CommandLine& command_line, const NliOptions& nli);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_TEXT_QUESTION_FLAGS_H_
