#include "trainers/text/sentences/sentence_tokenizer.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "models/text/families/families.h"
#include "models/text/parts/text_config.h"
#include "models/text/sentence_steps.h"
#include "models/text/tokenizer/unicode.h"
#include "trainers/text/predict/inference_model.h"
#include "trainers/text/predict/windows.h"
#include "trainers/text/text_model.h"

namespace lockstep {
namespace {

// Writes the options into the folder's steps, logs those, and returns the most tokens in a text.
int64_t Apply(const SentenceOptions& options, SentenceFolder& folder) {
  SentenceSteps& steps = folder.steps;
  if (options.query_prompt || options.document_prompt) {
    const std::string query = options.query_prompt.value_or(steps.QueryPrompt());
    const std::string document = options.document_prompt.value_or(steps.DocumentPrompt());
    for (const char* synonym : {"passage", "corpus"}) {
      if (steps.prompts.contains(synonym)) steps.prompts[synonym] = document;
    }
    steps.prompts["query"] = query;
    steps.prompts["document"] = document;
  }
  if (options.truncate_dim) steps.truncate_dim = options.truncate_dim;

  const TextConfig config = ReadTextConfig(folder.encoder.config);
  const int64_t own = std::min(steps.max_length.value_or(LongestInput(folder.encoder, config)),
                               config.max_tokens());
  steps.max_length = options.max_length.value_or(own);
  LogProgress(absl::StrCat("=> ", folder.encoder.name, " embeds up to ", *steps.max_length,
                           " tokens, by ", steps.Describe()));
  return *steps.max_length;
}

}  // namespace

SentenceTokenizer::SentenceTokenizer(SentenceFolder& folder, const SentenceOptions& options)
    : max_length_(Apply(options, folder)),
      lowercases_(folder.steps.lowercases),
      pools_prompt_(folder.steps.pools_prompt),
      tokenizer_(
          OpenTokenizer(max_length_, folder.encoder, ReadTextConfig(folder.encoder.config))) {}

std::string SentenceTokenizer::Cased(std::string_view text) const {
  return lowercases_ ? EncodeUtf8(Lowercase(DecodeUtf8(text))) : std::string(text);
}

SentenceTokenizer::Encoded SentenceTokenizer::Encode(std::string_view text,
                                                     const std::string& prompt) const {
  int64_t whole_length = 0;
  Encoded encoded{
      tokenizer_.EncodeSingle(Cased(absl::StrCat(prompt, text)), max_length_, &whole_length)};
  encoded.is_truncated = whole_length > max_length_;
  if (prompt.empty() || (pools_prompt_ && !encoded.is_truncated)) return encoded;

  const int64_t alone = std::ssize(tokenizer_.EncodeSingle(Cased(prompt), max_length_));
  if (alone == max_length_)
    throw InputError("the prompt ", Excerpt(prompt),
                     " leaves no room for a text in --max_length=", max_length_,
                     "; shorten it, or raise that");
  // The special token that ends the prompt alone ends the whole text here.
  const int64_t unpooled = pools_prompt_ ? 0 : std::min(alone, std::ssize(encoded.tokens)) - 1;
  for (Token& token : encoded.tokens | std::views::take(unpooled)) token.is_unpooled = true;
  return encoded;
}

std::vector<Token> SentenceTokenizer::EncodePair(std::string_view first,
                                                 std::string_view second) const {
  return tokenizer_.EncodePair(Cased(first), Cased(second), max_length_);
}

std::vector<std::string_view> SentenceTokenizer::Windows(std::string_view text,
                                                         const std::string& prompt) const {
  const int64_t room = max_length_ - tokenizer_.pair_template().special_tokens_of_single();
  const auto count_tokens = [&](std::string_view part) {
    return std::ssize(tokenizer_.Encode(Cased(absl::StrCat(prompt, part))));
  };
  return SplitIntoWindows(text, room, /*overlap=*/room / 4, count_tokens);
}

}  // namespace lockstep
