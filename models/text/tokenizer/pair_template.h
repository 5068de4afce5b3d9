#ifndef LOCKSTEP_MODELS_TEXT_TOKENIZER_PAIR_TEMPLATE_H_
#define LOCKSTEP_MODELS_TEXT_TOKENIZER_PAIR_TEMPLATE_H_

#include <cstdint>
#include <vector>

#include "models/io/value.h"
#include "models/text/tokenizer/subwords.h"

namespace lockstep {

// A token takes four bytes, since a data set has tens of millions.
struct Token {
  int32_t id : 28;
  int32_t type_id : 3;
  uint32_t is_unpooled : 1;  // It is of a prompt that the model leaves out of its pooling.
};

// Joins the tokens of two texts, or of one, with the model's special tokens, as in [CLS] A [SEP] B
// [SEP].
class PairTemplate {
 public:
  // Reads tokenizer.json's "post_processor". Throws an InputError that names an unknown step.
  explicit PairTemplate(const Value& description, bool odd_token_to_first = false);

  int64_t special_tokens() const { return std::ssize(slots_) - 2; }
  int64_t special_tokens_of_single() const { return std::ssize(single_slots_) - 1; }

  // Truncates as the `tokenizers` library's longest_first does: the shorter text stays whole if it
  // fits in half of the room, and otherwise each gets half, an odd token going to the longer text
  // or, in a tie, to the second. `odd_token_to_first` follows transformers' slow tokenizers
  // instead.
  std::vector<Token> Join(TokenIds first, TokenIds second, int64_t max_length) const;
  std::vector<Token> Single(TokenIds ids, int64_t max_length) const;

  // From now on every token has the type 0.
  void DropTokenTypes();

 private:
  static constexpr int32_t kFirst = -1;
  static constexpr int32_t kSecond = -2;

  void Read(const Value& description);

  static std::vector<Token> Fill(const std::vector<Token>& slots, const TokenIds& first,
                                 const TokenIds& second);

  std::vector<Token> slots_;
  std::vector<Token> single_slots_;
  bool odd_token_to_first_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TOKENIZER_PAIR_TEMPLATE_H_
