#ifndef LOCKSTEP_MODELS_TEXT_TOKENIZER_TOKENIZER_H_
#define LOCKSTEP_MODELS_TEXT_TOKENIZER_TOKENIZER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "models/text/tokenizer/added_tokens.h"
#include "models/text/tokenizer/normalizer.h"
#include "models/text/tokenizer/pair_template.h"
#include "models/text/tokenizer/pre_tokenizer.h"
#include "models/text/tokenizer/subwords.h"

namespace lockstep {

// Lockstep adds this key to tokenizer_config.json. PairTemplate::Join says what it does.
inline constexpr char kOddTokenToFirst[] = "odd_token_to_first";

// Throws InputError if a model with that many tokens has no embedding for `id`.
void RequireKnownToken(int32_t id, int64_t vocab_size);

// Gives the token ids of Hugging Face's `tokenizers` library. Any number of threads may share one.
class Tokenizer {
 public:
  // Takes tokenizer.json and tokenizer_config.json. Throws an InputError for an unknown step.
  explicit Tokenizer(const Value& description, const Value& settings = {});

  // The texts must be UTF-8. If `whole_length` is given, it gets the length before truncation.
  std::vector<Token> EncodePair(std::string_view first, std::string_view second, int64_t max_length,
                                int64_t* whole_length = nullptr) const;

  std::vector<Token> EncodeSingle(std::string_view text, int64_t max_length,
                                  int64_t* whole_length = nullptr) const;

  // Returns the text's own tokens, which the template joins to the special ones.
  TokenIds Encode(std::string_view text) const;
  const PairTemplate& pair_template() const { return template_; }

  int64_t special_tokens() const { return template_.special_tokens(); }

 private:
  Normalizer normalize_;
  AddedTokens raw_tokens_;
  AddedTokens normalized_tokens_;
  PreTokenizer split_words_;
  Subwords split_word_;
  PairTemplate template_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TOKENIZER_TOKENIZER_H_
