#ifndef LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_TOKENIZER_H_
#define LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_TOKENIZER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/text/sentence_folder.h"
#include "models/text/tokenizer/pair_template.h"
#include "models/text/tokenizer/tokenizer.h"
#include "trainers/text/sentences/sentence_options.h"

namespace lockstep {

// Gives a sentence encoder its tokens. Any number of threads may share one.
class SentenceTokenizer {
 public:
  // First writes the options, and the length that follows from them, into the folder's steps,
  // and logs those. Throws InputError.
  SentenceTokenizer(SentenceFolder& folder, const SentenceOptions& options);

  int64_t max_length() const { return max_length_; }

  struct Encoded {
    std::vector<Token> tokens;
    bool is_truncated = false;
  };

  // Throws InputError if the prompt leaves no room for a text.
  Encoded Encode(std::string_view text, const std::string& prompt) const;
  std::vector<Token> EncodePair(std::string_view first, std::string_view second) const;

  // Cuts a text that would be truncated into overlapping windows that are not.
  std::vector<std::string_view> Windows(std::string_view text, const std::string& prompt) const;

 private:
  std::string Cased(std::string_view text) const;

  int64_t max_length_;
  bool lowercases_;
  bool pools_prompt_;
  Tokenizer tokenizer_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_TOKENIZER_H_
