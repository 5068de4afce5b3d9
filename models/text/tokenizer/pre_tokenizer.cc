#include "models/text/tokenizer/pre_tokenizer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "models/text/tokenizer/pattern.h"
#include "models/text/tokenizer/unicode.h"

namespace lockstep {
namespace {

std::vector<std::string> SplitAtSpaces(std::string_view text, bool isolate_punctuation) {
  std::vector<std::string> words;
  bool in_word = false;
  for (const char32_t c : DecodeUtf8(text)) {
    const bool space = IsWhitespace(c);
    const bool alone =
        isolate_punctuation && (c < 0x80 ? absl::ascii_ispunct(c) : IsPunctuation(c));
    if (!space && (alone || !in_word)) words.emplace_back();
    if (!space) words.back() += EncodeUtf8({&c, 1});
    in_word = !space && !alone;
  }
  return words;
}

constexpr std::string_view kGpt2Word =
    R"('(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// Splits text into words as GPT-2 does, and writes each byte as a printable character.
class ByteLevel {
 public:
  explicit ByteLevel(bool add_prefix_space) : add_prefix_space_(add_prefix_space) {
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
    std::vector<std::string> words;
    for (size_t start = 0; const auto match = pattern_.Find(text, start);) {
      std::string& word = words.emplace_back();
      for (; start < match->end; ++start) word += symbols_[static_cast<uint8_t>(text[start])];
    }
    return words;
  }

 private:
  bool add_prefix_space_;
  Pattern pattern_{kGpt2Word};
  std::array<std::string, 256> symbols_;
};

// Splits text as SentencePiece does: each space becomes a mark, which starts a word.
PreTokenizer Metaspace(const Value& description) {
  const std::string scheme =
      description
          .Or("prepend_scheme",
              description.Or("add_prefix_space", true).AsBool() ? "always" : "never")
          .AsString();
  const std::string& mark = description.At("replacement").AsString();
  if (scheme == "first" || mark.empty())
    throw InputError("its Metaspace with prepend_scheme ", scheme, " and the mark '", mark,
                     "' is not supported");
  return [=, split = description.Or("split", true).AsBool()](std::string_view given) {
    std::string text = absl::StrReplaceAll(given, {{" ", mark}});
    if (scheme == "always" && !text.starts_with(mark)) text.insert(0, mark);
    std::vector<std::string> words;
    for (size_t start = 0; start < text.size(); start += words.back().size())
      words.push_back(text.substr(start, split ? text.find(mark, start + 1) - start : text.size()));
    return words;
  };
}

PreTokenizer Sequence(const Value::List& descriptions) {
  std::vector<PreTokenizer> steps;
  for (const Value& description : descriptions) steps.push_back(MakePreTokenizer(description));
  return [steps](std::string_view text) {
    std::vector<std::string> words = {std::string(text)};
    for (const PreTokenizer& step : steps) {
      for (const std::string& word : std::exchange(words, {}))
        std::ranges::move(step(word), std::back_inserter(words));
    }
    return words;
  };
}

}  // namespace

PreTokenizer MakePreTokenizer(const Value& description) {
  const std::string type = description.Or("type", "null").AsString();
  if (type == "BertPreTokenizer" || type == "WhitespaceSplit")
    return [bert = type == "BertPreTokenizer"](std::string_view text) {
      return SplitAtSpaces(text, bert);
    };
  if (type == "Metaspace") return Metaspace(description);
  if (type == "Sequence") return Sequence(description.At("pretokenizers").AsList());
  if (type == "ByteLevel" && description.Or("use_regex", true).AsBool()) {
    return ByteLevel(description.At("add_prefix_space").AsBool());
  }
  throw InputError("its pre-tokenizer ", type, type == "ByteLevel" ? " without use_regex" : "",
                   " is not supported");
}

}  // namespace lockstep
