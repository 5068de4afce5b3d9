#include "trainers/data/tables/plain_name.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace lockstep {

std::string PlainName(std::string_view name) {
  std::string plain = absl::StrReplaceAll(name, {{"\u00a0", " "}, {"\u200b", ""}, {"\ufeff", ""}});
  absl::StripAsciiWhitespace(&plain);
  absl::AsciiStrToLower(&plain);
  std::ranges::replace_if(plain, [](char c) { return c == ' ' || c == '-'; }, '_');
  return plain;
}

}  // namespace lockstep
