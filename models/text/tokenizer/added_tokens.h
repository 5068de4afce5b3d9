#ifndef LOCKSTEP_MODELS_TEXT_TOKENIZER_ADDED_TOKENS_H_
#define LOCKSTEP_MODELS_TEXT_TOKENIZER_ADDED_TOKENS_H_

#include <bitset>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "models/text/tokenizer/normalizer.h"

namespace lockstep {

// Tokens such as [SEP] or </s>, which are found in a text before it is cut into words.
class AddedTokens {
 public:
  // Reads tokenizer.json's "added_tokens". With a normalizer, it keeps those that are matched in
  // normalised text, and without one, the others. Throws InputError.
  AddedTokens(const Value& description, const Normalizer* normalizer);

  // Passes on, in order, each token and each stretch of text between them that is not empty.
  void Split(std::string_view text, const std::function<void(int32_t)>& on_token,
             const std::function<void(std::string_view)>& on_text) const;

 private:
  struct Token {
    std::string text;
    int32_t id;
    bool takes_space_before;
    bool takes_space_after;
  };

  std::bitset<256> first_bytes_;
  std::vector<Token> tokens_;  // They are sorted longest first.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TOKENIZER_ADDED_TOKENS_H_
