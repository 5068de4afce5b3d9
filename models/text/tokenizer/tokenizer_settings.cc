#include "models/text/tokenizer/tokenizer_settings.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "models/text/tokenizer/vocabulary_files.h"

namespace lockstep {
namespace {

constexpr std::pair<std::string_view, const char*> kClasses[] = {
    {"BertTokenizer", "bert"},           {"DistilBertTokenizer", "bert"},
    {"ElectraTokenizer", "bert"},        {"RobertaTokenizer", "roberta"},
    {"BartTokenizer", "roberta"},        {"XLMRobertaTokenizer", "xlm-roberta"},
    {"CamembertTokenizer", "camembert"}, {"AlbertTokenizer", "albert"},
    {"XLNetTokenizer", "xlnet"},         {"DebertaV2Tokenizer", "deberta-v2"}};

std::string ClassOf(const Value& settings) {
  return std::string(absl::StripSuffix(settings.Or("tokenizer_class", "").AsString(), "Fast"));
}

// A token is a text, or an object with its `content`.
std::string ContentOf(const Value& token) { return TextOf(token.Or("content", token)); }

std::vector<std::string> SpecialTokens(const Value& settings) {
  std::vector<std::string> tokens;
  for (const auto& [key, value] : settings.AsDict()) {
    const std::string& name = key.AsString();
    if (name.ends_with("_token") &&
        (value.If<std::string>() != nullptr || value.Find("content") != nullptr)) {
      tokens.push_back(ContentOf(value));
    } else if (const auto* list = value.If<Value::List>();
               list != nullptr && name.ends_with("_special_tokens")) {
      std::ranges::transform(*list, std::back_inserter(tokens), ContentOf);
    } else if (const auto* named = value.If<Value::Dict>();
               named != nullptr && name.ends_with("_special_tokens")) {
      for (const auto& entry : *named) tokens.push_back(ContentOf(entry.second));
    }
  }
  return tokens;
}

std::optional<int64_t> IdInVocabulary(const Value& description, const std::string& token) {
  const Value& vocabulary = description.At("model").At("vocab");
  if (const auto* pieces = vocabulary.If<Value::List>()) {
    const auto found = std::ranges::find_if(*pieces, [&](const Value& piece) {
      return !piece.AsList().empty() && TextOf(piece.AsList()[0]) == token;
    });
    return found == pieces->end() ? std::nullopt : std::optional(found - pieces->begin());
  }
  const Value* const id = vocabulary.Find(token);
  return id == nullptr ? std::nullopt : std::optional(id->AsInt());
}

}  // namespace

std::string FamilyOfClass(const Value& settings, bool has_tokenizer_json) {
  const std::string name = ClassOf(settings);
  const auto known =
      std::ranges::find(kClasses, name, &std::pair<std::string_view, const char*>::first);
  if (known != std::end(kClasses)) return known->second;

  // All of a fast tokenizer is in its tokenizer.json, except RoFormer's way of cutting words.
  const std::string stated = settings.Or("tokenizer_class", "").AsString();
  const bool is_whole = stated == "TokenizersBackend" || name == "MPNetTokenizer" ||
                        (stated.ends_with("Fast") && name != "RoFormerTokenizer");
  if (stated.empty() || (is_whole && has_tokenizer_json)) return "";
  throw InputError(
      "its tokenizer_class ", stated, " is not supported",
      is_whole ? " without a tokenizer.json" : "",
      "; use a model with the tokenizer of BERT, RoBERTa, XLM-R, ALBERT, XLNet, MPNet or "
      "DeBERTa-v3, or with a fast one");
}

Value WithAddedTokens(Value description, const Value& settings, const Value& added_tokens_file) {
  Value::List tokens = description.Or("added_tokens", Value::List()).AsList();
  const auto find = [&](const std::string& content) {
    return std::ranges::find(tokens, content, ContentOf);
  };
  const Value stated = settings.Or("added_tokens_decoder", Value::Dict());
  for (const auto& [number, fields] : stated.AsDict()) {
    int64_t id = 0;
    if (!absl::SimpleAtoi(number.AsString(), &id) || id < 0)
      throw InputError("its added_tokens_decoder is damaged");
    Value token = DescribeSpecialToken(ContentOf(fields), id);
    token.Set("special", fields.Or("special", false));
    token.Set("normalized", fields.Or("normalized", !token.At("special").AsBool()));
    for (const char* key : {"single_word", "lstrip", "rstrip"})
      token.Set(key, fields.Or(key, false));
    const auto old = find(ContentOf(token));
    (old == tokens.end() ? tokens.emplace_back() : *old) = token;
  }

  const std::vector<std::string> specials = SpecialTokens(settings);
  for (const auto& [content, id] : added_tokens_file.AsDict()) {
    if (find(content.AsString()) != tokens.end()) continue;
    const bool is_special = std::ranges::count(specials, content.AsString()) > 0;
    Value& token = tokens.emplace_back(DescribeSpecialToken(content.AsString(), id.AsInt()));
    token.Set("special", is_special);
    token.Set("normalized", !is_special);
  }
  for (const std::string& content : specials) {
    if (find(content) != tokens.end()) continue;
    if (const std::optional<int64_t> id = IdInVocabulary(description, content))
      tokens.push_back(DescribeSpecialToken(content, *id));
  }
  // The tokenizers library numbers new tokens in the order in which it reads them.
  std::ranges::stable_sort(tokens, {}, [](const Value& token) { return token.At("id").AsInt(); });
  description.Set("added_tokens", std::move(tokens));
  return description;
}

void RequireAgreement(const Value& description, const Value& settings) {
  const auto require = [&](const char* key, bool agrees) {
    if (agrees || settings.Or(key, {}).IsNone()) return;
    throw InputError("its ", key, " is ", ToJson(settings.At(key)),
                     ", which is not supported for this tokenizer");
  };
  require("truncation_side", TextOf(settings.Or("truncation_side", {})) == "right");

  // Only these classes build their steps from the settings.
  const std::string family = FamilyOfClass(settings, /*has_tokenizer_json=*/true);
  if (family.empty()) return;
  const auto has = [&](const char* step, const std::string& text) {
    return absl::StrContains(ToJson(description.Or(step, {})), ToJson(text));
  };
  for (const char* key : {"cls_token", "sep_token"})
    require(key, has("post_processor", ContentOf(settings.Or(key, {}))));
  if (family == "bert") {
    require("unk_token", ContentOf(settings.Or("unk_token", {})) ==
                             TextOf(description.At("model").Or("unk_token", {})));
  } else if (family != "roberta") {
    require("add_prefix_space",
            settings.Or("add_prefix_space", true).AsBool() != has("pre_tokenizer", "never"));
  }
  if (family == "albert" || family == "xlnet" || family == "deberta-v2")
    require("do_lower_case",
            settings.Or("do_lower_case", false).AsBool() == has("normalizer", "Lowercase"));
  if (family == "albert" || family == "xlnet")
    require("keep_accents",
            settings.Or("keep_accents", false).AsBool() != has("normalizer", "StripAccents"));
}

bool GivesTokenTypes(const Value& settings) {
  const Value inputs = settings.Or("model_input_names", {});
  if (inputs.IsNone()) return ClassOf(settings) != "DistilBertTokenizer";
  return std::ranges::count(inputs.AsList(), "token_type_ids", TextOf) > 0;
}

}  // namespace lockstep
