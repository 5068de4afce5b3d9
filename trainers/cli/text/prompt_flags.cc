#include "trainers/cli/text/prompt_flags.h"

#include <optional>
#include <string>

#include "distributed/base/input_error.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/cli/command_line.h"
#include "trainers/cli/flag_group.h"
#include "trainers/text/sentences/sentence_options.h"

lockstep::FlagGroup prompt_flags{.heading = "Prompts",
                                 .stated_defaults = {{"query_prompt", "the model's own"},
                                                     {"document_prompt", "the model's own"}}};
LOCKSTEP_FLAG(prompt_flags, std::string, query_prompt, "",
              "The text that goes before each query, such as 'query: ' for E5.");
LOCKSTEP_FLAG(prompt_flags, std::string, document_prompt, "",
              "The text that goes before each document, such as 'passage: ' for E5.");

lockstep::FlagGroup dimension_flags{.heading = "Embeddings"};
LOCKSTEP_FLAG(dimension_flags, std::optional<int64_t>, truncate_dim, std::nullopt,
              "Use only this many of the first values of a text's embedding, as a model that was "
              "trained with --matryoshka_dims allows.");

namespace lockstep {

std::optional<std::string> PromptFlag(const CommandLine& command_line,
                                      const absl::Flag<std::string>& flag) {
  const std::string name(flag.Name()), text = absl::GetFlag(flag);
  if (!IsUtf8(text)) throw InputError("--", name, " is not UTF-8; check the terminal's encoding");
  return command_line.Given(name) ? std::optional(text) : std::nullopt;
}

SentenceOptions PromptsFromFlags(const CommandLine& command_line) {
  return {.query_prompt = PromptFlag(command_line, FLAGS_query_prompt),
          .document_prompt = PromptFlag(command_line, FLAGS_document_prompt)};
}

std::optional<int64_t> TruncateDimFromFlags() { return FlagInRange(FLAGS_truncate_dim, 1); }

}  // namespace lockstep
