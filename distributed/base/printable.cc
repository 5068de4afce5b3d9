#include "distributed/base/printable.h"

#include <unicode/utf8.h>

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace lockstep {
namespace {

constexpr size_t kLongestExcerpt = 60;

bool IsControl(UChar32 c) {
  const bool reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return (c < 0x20 && c != '\t') || (c >= 0x7F && c <= 0x9F) || reorders;
}

std::string Escape(std::string_view text, bool controls) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  std::string escaped;
  for (size_t end = 0; end < text.size();) {
    const size_t begin = end;
    UChar32 c = 0;
    U8_NEXT(bytes, end, text.size(), c);  // NOLINT(bugprone-*): the findings are in ICU's macro.
    if (c >= 0 && !(controls && IsControl(c))) {
      escaped += text.substr(begin, end - begin);
    } else if (c == '\n') {
      escaped += "\\n";
    } else {
      for (size_t i = begin; i < end; ++i) absl::StrAppendFormat(&escaped, "\\x%02x", bytes[i]);
    }
  }
  return escaped;
}

}  // namespace

std::string EscapeInvalidUtf8(std::string_view text) { return Escape(text, /*controls=*/false); }

std::string Printable(std::string_view text) { return Escape(text, /*controls=*/true); }

std::string Excerpt(std::string_view text) {
  if (text.size() <= kLongestExcerpt) return absl::StrCat("'", text, "'");
  size_t size = kLongestExcerpt;
  while (size > 0 && U8_IS_TRAIL(text[size])) --size;
  return absl::StrCat("'", text.substr(0, size), "...'");
}

}  // namespace lockstep
