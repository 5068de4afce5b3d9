#include "trainers/text/sentences/sentence_model.h"

#include <torch/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/text/families/families.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/sentence_folder.h"
#include "trainers/run/run_options.h"
#include "trainers/text/predict/batch_scorer.h"
#include "trainers/text/predict/inference_model.h"
#include "trainers/text/sentences/sentence_options.h"
#include "trainers/text/sentences/sentence_tokenizer.h"

namespace lockstep {

SentenceModel::SentenceModel(SentenceFolder folder, const SentenceOptions& options,
                             std::optional<int64_t> batch_size, const RunOptions& run,
                             c10::Device device)
    : folder_(std::move(folder)),
      tokenizer_(folder_, options),
      encoder_(ReadTextConfig(folder_.encoder.config), folder_.steps),
      batch_size_(batch_size),
      mode_(run.eval_precision),
      device_(device),
      pool_(at::get_num_threads()) {
  if (dimension() > encoder_.dimension())
    throw InputError("--truncate_dim=", dimension(),
                     " is out of range; this model's embeddings have ", encoder_.dimension(),
                     " values");
  WhileUsing("the weights of " + folder_.encoder.name,
             [&] { encoder_.LoadPretrained(std::exchange(folder_.encoder.tensors, {})); });
  PlaceForInference(encoder_, run, device, /*logs=*/true);
}

at::Tensor SentenceModel::Embed(std::span<const std::string> texts, const std::string& prompt) {
  std::vector<SentenceTokenizer::Encoded> encoded(texts.size());
  pool_.Wait(pool_.Submit(std::ssize(texts), [&](int64_t i, int) {
    encoded[i] = tokenizer_.Encode(texts[i], prompt);
  }));

  Sequences sequences;
  for (const auto& [tokens, is_truncated] : encoded) {
    sequences.emplace_back(tokens);
    truncated_ += is_truncated ? 1 : 0;
  }
  texts_ += std::ssize(texts);
  return Embed(sequences);
}

at::Tensor SentenceModel::Embed(const Sequences& sequences) {
  if (sequences.empty()) return at::empty({0, dimension()});
  return ScoreInBatches(encoder_, sequences, mode_, batch_size_)
      .slice(1, 0, dimension())
      .to(at::kFloat);
}

void SentenceModel::WarnOfTruncation(std::string_view kind) {
  if (truncated_ > 0)
    LogWarning(absl::StrCat(truncated_, " of the ", texts_, " ", kind, " are truncated to ",
                            tokenizer_.max_length(), " tokens"));
  texts_ = truncated_ = 0;
}

}  // namespace lockstep
