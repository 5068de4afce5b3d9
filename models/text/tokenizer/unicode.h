// Text as code points, and their properties as the `tokenizers` library sees them.

#ifndef LOCKSTEP_MODELS_TEXT_TOKENIZER_UNICODE_H_
#define LOCKSTEP_MODELS_TEXT_TOKENIZER_UNICODE_H_

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

bool IsUtf8(std::string_view text);
inline bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

// A byte that is not UTF-8 becomes U+FFFD.
std::u32string DecodeUtf8(std::string_view text);
std::string EncodeUtf8(std::u32string_view text);

bool IsWhitespace(char32_t c);
bool IsControl(char32_t c);  // It includes format and private use characters.
bool IsPunctuation(char32_t c);
bool IsNonspacingMark(char32_t c);
bool IsMark(char32_t c);

// Lower-cases each character on its own, so a final sigma is not special.
std::u32string Lowercase(std::u32string_view text);

// Returns normalisation form NFD, or NFKD with `compatibility`.
std::u32string Decompose(std::u32string_view text, bool compatibility = false);

// Returns normalisation form NFC, or NFKC with `compatibility`.
std::u32string Compose(std::u32string_view text, bool compatibility = false);

// Splits the text into extended grapheme clusters.
std::vector<std::u32string_view> Graphemes(std::u32string_view text);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_TOKENIZER_UNICODE_H_
