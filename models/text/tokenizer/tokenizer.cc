#include "models/text/tokenizer/tokenizer.h"

#include "distributed/base/input_error.h"
#include "models/text/tokenizer/tokenizer_settings.h"

namespace lockstep {

void RequireKnownToken(int32_t id, int64_t vocab_size) {
  if (id >= vocab_size) {
    throw InputError("the tokenizer gives the token ", id, ", but the model has only ", vocab_size,
                     "; they do not belong together");
  }
}

Tokenizer::Tokenizer(const Value& description, const Value& settings)
    : normalize_(MakeNormalizer(description.Or("normalizer", {}))),
      raw_tokens_(description.Or("added_tokens", Value::List()), nullptr),
      normalized_tokens_(description.Or("added_tokens", Value::List()), &normalize_),
      split_words_(MakePreTokenizer(description.Or("pre_tokenizer", {}))),
      split_word_(MakeSubwords(description.At("model"))),
      template_(description.Or("post_processor", {}),
                settings.Or(kOddTokenToFirst, false).AsBool()) {
  if (!GivesTokenTypes(settings)) template_.DropTokenTypes();
}

std::vector<Token> Tokenizer::EncodePair(std::string_view first, std::string_view second,
                                         int64_t max_length, int64_t* whole_length) const {
  TokenIds first_ids = Encode(first);
  TokenIds second_ids = Encode(second);
  if (whole_length != nullptr)
    *whole_length = std::ssize(first_ids) + std::ssize(second_ids) + special_tokens();
  return template_.Join(std::move(first_ids), std::move(second_ids), max_length);
}

std::vector<Token> Tokenizer::EncodeSingle(std::string_view text, int64_t max_length,
                                           int64_t* whole_length) const {
  TokenIds ids = Encode(text);
  if (whole_length != nullptr)
    *whole_length = std::ssize(ids) + template_.special_tokens_of_single();
  return template_.Single(std::move(ids), max_length);
}

TokenIds Tokenizer::Encode(std::string_view text) const {
  TokenIds ids;
  const auto add = [&](int32_t id) { ids.push_back(id); };
  raw_tokens_.Split(text, add, [&](std::string_view raw) {
    normalized_tokens_.Split(normalize_(raw), add, [&](std::string_view normalized) {
      for (const std::string& word : split_words_(normalized)) split_word_(word, ids);
    });
  });
  return ids;
}

}  // namespace lockstep
