#include "models/text/tokenizer/normalizer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "distributed/base/input_error.h"
#include "models/text/tokenizer/character_map.h"
#include "models/text/tokenizer/pattern.h"
#include "models/text/tokenizer/unicode.h"

namespace lockstep {
namespace {

bool IsIdeograph(char32_t c) {
  constexpr std::pair<char32_t, char32_t> kBlocks[] = {
      {0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},  {0x20000, 0x2a6df},
      {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf}, {0x2f800, 0x2fa1f}};
  return c >= kBlocks[0].first && std::ranges::any_of(kBlocks, [c](auto block) {
           return block.first <= c && c <= block.second;
         });
}

struct BertNormalizer {
  std::string operator()(std::string_view text) const {
    std::u32string result;
    for (const char32_t c : DecodeUtf8(text)) {
      const bool line_space = c == '\t' || c == '\n' || c == '\r';
      if (clean && !line_space && (c == 0xfffd || IsControl(c))) continue;
      if (space_ideographs && IsIdeograph(c)) {
        result += {U' ', c, U' '};
      } else {
        result += clean && IsWhitespace(c) ? U' ' : c;
      }
    }
    if (strip_accents) {
      result = Decompose(result);
      std::erase_if(result, IsNonspacingMark);
    }
    return EncodeUtf8(lowercase ? Lowercase(result) : result);
  }

  bool clean;
  bool space_ideographs;
  bool strip_accents;
  bool lowercase;
};

Normalizer OnCodePoints(std::function<std::u32string(std::u32string)> change) {
  return [change = std::move(change)](std::string_view text) {
    return EncodeUtf8(change(DecodeUtf8(text)));
  };
}

Normalizer Replace(const Value& what, const std::string& content) {
  if (const Value* plain = what.Find("String")) {
    return [from = plain->AsString(), content](std::string_view text) {
      return absl::StrReplaceAll(text, {{from, content}});
    };
  }
  return [pattern = Pattern(what.At("Regex").AsString()), content](std::string_view text) {
    std::string result;
    size_t done = 0;
    while (const auto match = pattern.Find(text, done)) {
      absl::StrAppend(&result, text.substr(done, match->begin - done), content);
      done = match->end;
    }
    return result.append(text.substr(done));
  };
}

Normalizer Strip(bool left, bool right) {
  return OnCodePoints([=](std::u32string text) {
    while (right && !text.empty() && IsWhitespace(text.back())) text.pop_back();
    if (left) text.erase(text.begin(), std::ranges::find_if_not(text, IsWhitespace));
    return text;
  });
}

Normalizer Precompiled(const std::string& base64) {
  std::string bytes;
  if (!absl::Base64Unescape(base64, &bytes)) throw InputError("its character map is not Base64");
  return CharacterMap(bytes);
}

}  // namespace

Normalizer MakeNormalizer(const Value& description) {
  if (description.IsNone()) return [](std::string_view text) { return std::string(text); };
  const std::string& type = description.At("type").AsString();
  if (type == "BertNormalizer") {
    const bool lowercase = description.At("lowercase").AsBool();
    return BertNormalizer{description.At("clean_text").AsBool(),
                          description.At("handle_chinese_chars").AsBool(),
                          description.Or("strip_accents", lowercase).AsBool(), lowercase};
  }
  if (type == "Lowercase") return OnCodePoints(Lowercase);
  if (type == "NFD" || type == "NFKD")
    return OnCodePoints([compatibility = type == "NFKD"](const std::u32string& text) {
      return Decompose(text, compatibility);
    });
  if (type == "NFC" || type == "NFKC")
    return OnCodePoints([compatibility = type == "NFKC"](const std::u32string& text) {
      return Compose(text, compatibility);
    });
  if (type == "StripAccents") {
    return OnCodePoints([](std::u32string text) {
      std::erase_if(text, IsMark);
      return text;
    });
  }
  if (type == "Replace")
    return Replace(description.At("pattern"), description.At("content").AsString());
  if (type == "Strip")
    return Strip(description.At("strip_left").AsBool(), description.At("strip_right").AsBool());
  if (type == "Precompiled")
    return Precompiled(description.Or("precompiled_charsmap", "").AsString());
  if (type != "Sequence") throw InputError("its normalizer ", type, " is not supported");
  std::vector<Normalizer> steps;
  for (const Value& step : description.At("normalizers").AsList())
    steps.push_back(MakeNormalizer(step));
  return [steps](std::string_view text) {
    std::string result(text);
    for (const Normalizer& step : steps) result = step(result);
    return result;
  };
}

}  // namespace lockstep
