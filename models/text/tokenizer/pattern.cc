#include "models/text/tokenizer/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"

namespace lockstep {

Pattern::Pattern(std::string_view given) {
  // PCRE2's \s also takes U+180E, which Unicode no longer calls white space.
  const std::string expression = absl::StrReplaceAll(
      given, {{R"(\\)", R"(\\)"}, {R"(\s)", R"(\p{WSpace})"}, {R"(\S)", R"(\P{WSpace})"}});
  int error = 0;
  size_t offset = 0;
  pcre2_code* const code =
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                    PCRE2_UTF | PCRE2_UCP, &error, &offset, nullptr);
  if (code == nullptr) throw InputError("its pattern '", given, "' is not supported");
  code_ = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
}

std::optional<Pattern::Match> Pattern::Find(std::string_view text, size_t start) const {
  if (start >= text.size()) return std::nullopt;
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const int result =
      pcre2_match(static_cast<const pcre2_code*>(code_.get()),
                  reinterpret_cast<PCRE2_SPTR>(text.begin()), text.size(), start,
                  PCRE2_NOTEMPTY | (start > 0 ? PCRE2_NO_UTF_CHECK : 0), match.get(), nullptr);
  if (result == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (result < 0) throw InputError("a text cannot be split into words");
  const size_t* const bounds = pcre2_get_ovector_pointer(match.get());
  return Match{bounds[0], bounds[1]};
}

}  // namespace lockstep
