#ifndef LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_MODEL_H_
#define LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_MODEL_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "models/text/parts/packed_batch.h"
#include "models/text/sentence_encoder.h"
#include "models/text/sentence_folder.h"
#include "models/text/sentence_steps.h"
#include "trainers/data/worker_pool.h"
#include "trainers/engine/eval_mode.h"
#include "trainers/run/run_options.h"
#include "trainers/text/sentences/sentence_options.h"
#include "trainers/text/sentences/sentence_tokenizer.h"

namespace lockstep {

// Holds a sentence encoder on its device, and embeds texts with it. All of it throws InputError.
class SentenceModel {
 public:
  // Without `batch_size`, only the tokens of a batch are limited.
  SentenceModel(SentenceFolder folder, const SentenceOptions& options,
                std::optional<int64_t> batch_size, const RunOptions& run, c10::Device device);

  const SentenceSteps& steps() const { return folder_.steps; }
  const SentenceTokenizer& tokenizer() const { return tokenizer_; }
  const TextNetwork& network() const { return encoder_; }
  c10::Device device() const { return device_; }
  int64_t dimension() const { return steps().truncate_dim.value_or(encoder_.dimension()); }

  // These return [texts, dimension], in float32 on the CPU.
  at::Tensor Embed(std::span<const std::string> texts, const std::string& prompt);
  at::Tensor Embed(const Sequences& sequences);

  // Warns of the texts since the last call that were truncated. `kind` is a plural noun for them.
  void WarnOfTruncation(std::string_view kind);

 private:
  SentenceFolder folder_;
  SentenceTokenizer tokenizer_;
  SentenceEncoder encoder_;
  std::optional<int64_t> batch_size_;
  EvalMode mode_;
  c10::Device device_;
  WorkerPool pool_;
  int64_t texts_ = 0;
  int64_t truncated_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_SENTENCES_SENTENCE_MODEL_H_
