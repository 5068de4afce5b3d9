#include "models/text/tokenizer/character_map.h"

#include "distributed/base/input_error.h"
#include "models/text/tokenizer/unicode.h"

namespace lockstep {
namespace {

constexpr uint32_t kIsValue = 1U << 31;
constexpr uint32_t kHasValue = 1U << 8;
constexpr size_t kLongestWholeGrapheme = 5;  // In bytes.

uint32_t OffsetOf(uint32_t unit) { return unit >> 10 << ((unit & 1U << 9) != 0 ? 8 : 0); }

}  // namespace

CharacterMap::CharacterMap(std::string_view bytes) {
  if (bytes.empty()) return;
  uint32_t size = 0;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&size), sizeof(size)));
  if (size == 0 || size % sizeof(uint32_t) != 0 || size > bytes.size())
    throw InputError("its character map is damaged");
  trie_.resize(size / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(trie_.data()), size);
  replacements_ = bytes.substr(size);
}

std::optional<std::string_view> CharacterMap::Find(std::string_view text) const {
  const auto unit = [&](size_t node) { return node < trie_.size() ? trie_[node] : kIsValue; };
  size_t node = OffsetOf(unit(0));
  for (const uint8_t byte : text) {
    const uint32_t here = unit(node ^= byte);
    if (byte == 0 || (here & (kIsValue | 0xff)) != byte) break;
    node ^= OffsetOf(here);
    if ((here & kHasValue) != 0)
      return replacements_.c_str() + std::min<size_t>(unit(node) & ~kIsValue, replacements_.size());
  }
  return std::nullopt;
}

std::string CharacterMap::operator()(std::string_view text) const {
  std::string result;
  const std::u32string characters = DecodeUtf8(text);
  for (const std::u32string_view grapheme : Graphemes(characters)) {
    const std::string whole = EncodeUtf8(grapheme);
    if (const auto found = whole.size() <= kLongestWholeGrapheme ? Find(whole) : std::nullopt) {
      result += *found;
      continue;
    }
    for (const char32_t c : grapheme) {
      const std::string single = EncodeUtf8({&c, 1});
      result += Find(single).value_or(single);
    }
  }
  return result;
}

}  // namespace lockstep
