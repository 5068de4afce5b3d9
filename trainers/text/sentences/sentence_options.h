#ifndef LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_OPTIONS_H_
#define LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>

namespace lockstep {

// What the user may change of how a sentence encoder reads texts. The flags of the same names say
// what each means.
struct SentenceOptions {
  std::optional<int64_t> max_length;
  std::optional<std::string> query_prompt;
  std::optional<std::string> document_prompt;
  std::optional<int64_t> truncate_dim;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_OPTIONS_H_
