#include "models/text/tokenizer/added_tokens.h"

#include <algorithm>
#include <utility>

#include "distributed/base/input_error.h"
#include "models/text/tokenizer/unicode.h"

namespace lockstep {
namespace {

// Counts the bytes of white space at the start of a range of code points.
size_t SpaceBytes(const auto& begin, const auto& end) {
  return EncodeUtf8(std::u32string(begin, std::find_if_not(begin, end, IsWhitespace))).size();
}

}  // namespace

AddedTokens::AddedTokens(const Value& description, const Normalizer* normalizer) {
  for (const Value& token : description.AsList()) {
    if (token.Or("normalized", false).AsBool() != (normalizer != nullptr)) continue;
    const std::string& content = token.At("content").AsString();
    if (token.Or("single_word", false).AsBool()) {
      throw InputError("its added token '", content, "' has single_word, which is not supported");
    }
    tokens_.push_back({normalizer != nullptr ? (*normalizer)(content) : content,
                       static_cast<int32_t>(token.At("id").AsInt()),
                       token.Or("lstrip", false).AsBool(), token.Or("rstrip", false).AsBool()});
  }
  std::erase_if(tokens_, [](const Token& token) { return token.text.empty(); });
  for (const Token& token : tokens_) first_bytes_.set(static_cast<uint8_t>(token.text[0]));
  std::ranges::stable_sort(tokens_, std::greater(),
                           [](const Token& token) { return token.text.size(); });
}

void AddedTokens::Split(std::string_view text, const std::function<void(int32_t)>& on_token,
                        const std::function<void(std::string_view)>& on_text) const {
  for (size_t position = 0; position < text.size();) {
    const auto token = !first_bytes_[static_cast<uint8_t>(text[position])]
                           ? tokens_.end()
                           : std::ranges::find_if(tokens_, [&](const Token& candidate) {
                               return text.substr(position).starts_with(candidate.text);
                             });
    if (token == tokens_.end()) {
      ++position;
      continue;
    }
    std::string_view before = text.substr(0, position);
    text.remove_prefix(std::exchange(position, 0) + token->text.size());
    if (token->takes_space_before) {
      const std::u32string characters = DecodeUtf8(before);
      before.remove_suffix(SpaceBytes(characters.rbegin(), characters.rend()));
    }
    if (token->takes_space_after) {
      const std::u32string characters = DecodeUtf8(text);
      text.remove_prefix(SpaceBytes(characters.begin(), characters.end()));
    }
    if (!before.empty()) on_text(before);
    on_token(token->id);
  }
  if (!text.empty()) on_text(text);
}

}  // namespace lockstep
