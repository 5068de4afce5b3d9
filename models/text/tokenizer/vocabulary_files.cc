#include "models/text/tokenizer/vocabulary_files.h"

#include <string>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace lockstep {
namespace {

Value Describe(const Value& vocabulary, std::initializer_list<const char*> specials,
               const char* processor, Value::Dict steps) {
  Value::List added;
  for (const std::string_view token : specials) {
    if (vocabulary.Find(token) == nullptr) continue;
    added.push_back(DescribeSpecialToken(token, vocabulary.At(token).AsInt(), token == "<mask>"));
  }
  const auto pair = [&](const char* token) { return Value::List{token, vocabulary.At(token)}; };
  const Value::Dict joining = {{"type", processor},
                               {"cls", pair(specials.begin()[0])},
                               {"sep", pair(specials.begin()[1])},
                               {"trim_offsets", true},
                               {"add_prefix_space", false}};
  const bool bert = std::string_view(processor) == "BertProcessing";
  steps.insert(steps.begin(),
               {{"version", "1.0"},
                {"added_tokens", added},
                {"post_processor", Value::Dict(joining.begin(), joining.end() - (bert ? 2 : 0))}});
  return steps;
}

}  // namespace

Value DescribeSpecialToken(std::string_view text, int64_t id, bool takes_space_before) {
  return Value::Dict{{"id", id},
                     {"content", std::string(text)},
                     {"single_word", false},
                     {"lstrip", takes_space_before},
                     {"rstrip", false},
                     {"normalized", false},
                     {"special", true}};
}

Value DescribeWordPiece(std::string_view vocabulary) {
  Value::Dict ids;
  for (const std::string_view line : absl::StrSplit(absl::StripSuffix(vocabulary, "\n"), '\n')) {
    ids.emplace_back(std::string(absl::StripSuffix(line, "\r")), std::ssize(ids));
  }
  const Value vocab = std::move(ids);
  return Describe(
      vocab, {"[CLS]", "[SEP]", "[PAD]", "[UNK]", "[MASK]"}, "BertProcessing",
      {{"normalizer", Value::Dict{{"type", "BertNormalizer"},
                                  {"clean_text", true},
                                  {"handle_chinese_chars", true},
                                  {"strip_accents", Value()},
                                  {"lowercase", true}}},
       {"pre_tokenizer", Value::Dict{{"type", "BertPreTokenizer"}}},
       {"decoder", Value::Dict{{"type", "WordPiece"}, {"prefix", "##"}, {"cleanup", true}}},
       {"model", Value::Dict{{"type", "WordPiece"},
                             {"unk_token", "[UNK]"},
                             {"continuing_subword_prefix", "##"},
                             {"max_input_chars_per_word", 100},
                             {"vocab", vocab}}}});
}

Value DescribeBytePairs(const Value& vocabulary, std::string_view merges) {
  Value::List pairs;
  for (const std::string_view line :
       absl::StrSplit(merges, absl::ByAnyChar("\r\n"), absl::SkipEmpty())) {
    if (!line.starts_with("#version")) pairs.emplace_back(std::string(line));
  }
  const Value bytes =
      Value::Dict{{"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", true}};
  return Describe(
      vocabulary, {"<s>", "</s>", "<pad>", "<unk>", "<mask>"}, "RobertaProcessing",
      {{"pre_tokenizer", bytes},
       {"decoder", bytes},
       {"model", Value::Dict{{"type", "BPE"}, {"vocab", vocabulary}, {"merges", pairs}}}});
}

Value WithSettings(const Value& description, const Value& settings) {
  struct Override {
    const char *setting, *step, *type, *field;
  };
  Value result = description;
  for (const Override& o :
       {Override{"do_lower_case", "normalizer", "BertNormalizer", "lowercase"},
        {"strip_accents", "normalizer", "BertNormalizer", "strip_accents"},
        {"tokenize_chinese_chars", "normalizer", "BertNormalizer", "handle_chinese_chars"},
        {"add_prefix_space", "pre_tokenizer", "ByteLevel", "add_prefix_space"}}) {
    Value step = result.Or(o.step, {});
    if (settings.Or(o.setting, {}).IsNone() || step.Or("type", "").AsString() != o.type) continue;
    step.Set(o.field, settings.At(o.setting));
    result.Set(o.step, step);
  }
  return result;
}

}  // namespace lockstep
