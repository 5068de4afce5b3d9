#ifndef LOCKSTEP_TRAINERS_CLI_TEXT_PROMPT_FLAGS_H_
#define LOCKSTEP_TRAINERS_CLI_TEXT_PROMPT_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/text/sentences/sentence_options.h"

// The flags of a sentence encoder's queries and documents, and the one that shortens its
// embeddings.
extern lockstep::FlagGroup prompt_flags;
extern lockstep::FlagGroup dimension_flags;

namespace lockstep {

// These throw InputError.
std::optional<std::string> PromptFlag(const CommandLine& command_line,
                                      const absl::Flag<std::string>& flag);
SentenceOptions PromptsFromFlags(const CommandLine& command_line);
std::optional<int64_t> TruncateDimFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_CLI_TEXT_PROMPT_FLAGS_H_
