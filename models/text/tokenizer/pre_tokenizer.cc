#include "models/text/tokenizer/pre_tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <memory>

#include "absl/strings/ascii.h"
#include "distributed/base/input_error.h"
#include "models/text/tokenizer/unicode.h"

namespace lockstep {
namespace {

std::vector<std::string> SplitLikeBert(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  for (const char32_t c : DecodeUtf8(text)) {
    const bool space = IsWhitespace(c);
    const bool alone = c < 0x80 ? absl::ascii_ispunct(c) : IsPunctuation(c);
    if (!space && (alone || !in_word)) words.emplace_back();
    if (!space) words.back() += EncodeUtf8({&c, 1});
    in_word = !space && !alone;
  }
  return words;
}

// GPT-2's words, with each byte written as a printable character.
class ByteLevel {
 public:
  explicit ByteLevel(bool add_prefix_space) : add_prefix_space_(add_prefix_space) {
    // PCRE2's \s also takes U+180E, which Unicode no longer calls white space.
    constexpr std::string_view kPattern =
        R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\p{WSpace}\p{L}\p{N}]+)"
        R"(|\p{WSpace}+(?!\P{WSpace})|\p{WSpace}+)";
    int error = 0;
    size_t offset = 0;
    pattern_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(&kPattern[0]), kPattern.size(),
                                 PCRE2_UTF | PCRE2_ANCHORED, &error, &offset, nullptr),
                   pcre2_code_free);
    if (pattern_ == nullptr) throw std::runtime_error("PCRE2 lacks Unicode support");
    char32_t stand_in = 256;
    for (char32_t byte = 0; byte < 256; ++byte) {
      const bool printable = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
      const char32_t symbol = printable ? byte : stand_in++;
      symbols_[byte] = EncodeUtf8({&symbol, 1});
    }
  }

  std::vector<std::string> operator()(std::string_view given) const {
    const std::string text =
        absl::StrCat(add_prefix_space_ && !given.starts_with(' ') ? " " : "", given);
    const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    std::vector<std::string> words;
    for (size_t start = 0; start < text.size();) {
      if (pcre2_match(pattern_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), start,
                      start > 0 ? PCRE2_NO_UTF_CHECK : 0, match.get(), nullptr) < 0) {
        throw InputError("a text cannot be split into words");
      }
      std::string& word = words.emplace_back();
      for (const size_t end = pcre2_get_ovector_pointer(match.get())[1]; start < end; ++start) {
        word += symbols_[static_cast<uint8_t>(text[start])];
      }
    }
    return words;
  }

 private:
  bool add_prefix_space_;
  std::shared_ptr<pcre2_code> pattern_;
  std::array<std::string, 256> symbols_;
};

}  // namespace

PreTokenizer MakePreTokenizer(const Value& description) {
  const std::string type = description.Or("type", "null").AsString();
  if (type == "BertPreTokenizer") return SplitLikeBert;
  if (type == "ByteLevel" && description.Or("use_regex", true).AsBool()) {
    return ByteLevel(description.At("add_prefix_space").AsBool());
  }
  throw InputError("its pre-tokenizer ", type, type == "ByteLevel" ? " without use_regex" : "",
                   " is not supported");
}

}  // namespace lockstep
