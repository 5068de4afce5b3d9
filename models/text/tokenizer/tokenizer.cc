#include "models/text/tokenizer/tokenizer.h"

namespace lockstep {

Tokenizer::Tokenizer(const Value& description, const Value& settings)
    : normalize_(MakeNormalizer(description.Or("normalizer", {}))),
      raw_tokens_(description.Or("added_tokens", Value::List()), nullptr),
      normalized_tokens_(description.Or("added_tokens", Value::List()), &normalize_),
      split_words_(MakePreTokenizer(description.Or("pre_tokenizer", {}))),
      split_word_(MakeSubwords(description.At("model"))),
      template_(description.Or("post_processor", {}),
                settings.Or(kOddTokenToFirst, false).AsBool()) {}

std::vector<Token> Tokenizer::EncodePair(std::string_view first, std::string_view second,
                                         int64_t max_length, int64_t* whole_length) const {
  TokenIds first_ids = Encode(first);
  TokenIds second_ids = Encode(second);
  if (whole_length != nullptr)
    *whole_length = std::ssize(first_ids) + std::ssize(second_ids) + special_tokens();
  return template_.Join(std::move(first_ids), std::move(second_ids), max_length);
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
