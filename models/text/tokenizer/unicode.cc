#include "models/text/tokenizer/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "models/text/tokenizer/unicode_differences.h"

namespace lockstep {
namespace {

constexpr char32_t kReplacement = 0xfffd;

template <size_t N>
bool Listed(const char32_t (&bounds)[N], char32_t c) {
  return c >= bounds[0] && (std::ranges::upper_bound(bounds, c) - bounds) % 2 == 1;
}

bool InCategories(char32_t c, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(c));
  return first <= category && category <= last;
}

// Returns a negative number for bytes that are not UTF-8.
int32_t TakeCodePoint(std::string_view& text) {
  int32_t c = -1;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(&text[0]), std::ssize(text), &c);
  text.remove_prefix(std::max<ptrdiff_t>(1, size));
  return c;
}

int CombiningClass(char32_t c) {
  return c < 0x300 || Listed(kOtherCombiningClass, c)
             ? 0
             : utf8proc_get_property(static_cast<int32_t>(c))->combining_class;
}

}  // namespace

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (TakeCodePoint(text) < 0) return false;
  }
  return true;
}

std::u32string DecodeUtf8(std::string_view text) {
  std::u32string decoded;
  while (!text.empty()) {
    const int32_t c = TakeCodePoint(text);
    decoded += c < 0 ? kReplacement : static_cast<char32_t>(c);
  }
  return decoded;
}

std::string EncodeUtf8(std::u32string_view text) {
  std::string encoded;
  for (const char32_t c : text) {
    std::array<uint8_t, 4> bytes{};
    encoded.append(bytes.begin(),
                   bytes.begin() + utf8proc_encode_char(static_cast<int32_t>(c), bytes.data()));
  }
  return encoded;
}

bool IsWhitespace(char32_t c) {
  return (c >= '\t' && c <= '\r') || c == 0x85 ||
         InCategories(c, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool IsControl(char32_t c) {
  return InCategories(c, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO) != Listed(kOtherControl, c);
}

bool IsPunctuation(char32_t c) {
  return InCategories(c, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) !=
         Listed(kOtherPunctuation, c);
}

bool IsNonspacingMark(char32_t c) {
  return InCategories(c, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_MN) !=
         Listed(kOtherNonspacingMark, c);
}

bool IsMark(char32_t c) {
  return InCategories(c, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME) != Listed(kOtherMark, c);
}

std::u32string Lowercase(std::u32string_view text) {
  std::u32string lower;
  for (const char32_t c : text) {
    lower += static_cast<char32_t>(utf8proc_tolower(static_cast<int32_t>(c)));
    if (c == U'İ') lower += U'\u0307';  // Only this letter lower-cases to two code points.
  }
  return lower;
}

std::u32string Decompose(std::u32string_view text, bool compatibility) {
  const auto form =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (compatibility ? UTF8PROC_COMPAT : 0));
  std::u32string result;
  for (const char32_t c : text) {
    std::array<int32_t, 18> parts = {static_cast<int32_t>(c)};
    const bool whole = c < 0xa0 || (compatibility ? Listed(kOtherCompatibility, c)
                                                  : Listed(kOtherDecomposition, c));
    const auto count =
        whole ? 1 : utf8proc_decompose_char(parts[0], parts.data(), parts.size(), form, nullptr);
    result.append(parts.begin(), parts.begin() + count);
  }
  const auto is_starter = [](char32_t c) { return CombiningClass(c) == 0; };
  for (auto marks = result.begin(); marks != result.end();) {
    const auto end = std::find_if(marks, result.end(), is_starter);
    if (end - marks > 1) std::ranges::stable_sort(marks, end, {}, CombiningClass);
    marks = std::find_if_not(end, result.end(), is_starter);
  }
  return result;
}

// utf8proc composes only pairs here, as it knows marks and letters that `tokenizers` does not.
std::u32string Compose(std::u32string_view text, bool compatibility) {
  std::u32string result;
  size_t starter = std::u32string::npos;
  for (const char32_t c : Decompose(text, compatibility)) {
    const int combining_class = CombiningClass(c);
    if (c >= 0x300 && starter != std::u32string::npos &&
        (starter + 1 == result.size() || CombiningClass(result.back()) < combining_class)) {
      std::array pair = {static_cast<int32_t>(result[starter]), static_cast<int32_t>(c)};
      const auto form = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
      if (utf8proc_normalize_utf32(pair.data(), 2, form) == 1 &&
          !Listed(kOtherDecomposition, pair[0])) {
        result[starter] = pair[0];
        continue;
      }
    }
    if (combining_class == 0) starter = result.size();
    result += c;
  }
  return result;
}

std::vector<std::u32string_view> Graphemes(std::u32string_view text) {
  std::vector<std::u32string_view> graphemes;
  int32_t state = 0;
  for (size_t start = 0, end = 1; start < text.size(); ++end) {
    if (end < text.size() &&
        !utf8proc_grapheme_break_stateful(static_cast<int32_t>(text[end - 1]),
                                          static_cast<int32_t>(text[end]), &state))
      continue;
    graphemes.push_back(text.substr(start, end - start));
    start = end;
  }
  return graphemes;
}

}  // namespace lockstep
