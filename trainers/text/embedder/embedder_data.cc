#include "trainers/text/embedder/embedder_data.h"

#include <torch/types.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/gpus/upload.h"
#include "distributed/launch.h"
#include "models/text/parts/packed_batch.h"
#include "trainers/data/text/mixture.h"
#include "trainers/data/text/sentence_batches.h"
#include "trainers/data/text/sentence_set.h"
#include "trainers/engine/objective.h"
#include "trainers/engine/task.h"
#include "trainers/text/embedder/embedder_setup.h"
#include "trainers/text/predict/batch_scorer.h"

namespace lockstep {
namespace {

constexpr int64_t kMiniBatchOnCpu = 2048;  // It counts tokens.

}  // namespace

EmbedderData::EmbedderData(const EmbedderSetup& setup, int64_t batch_size, int64_t seed,
                           const Rank& rank)
    : setup_(setup),
      batch_size_(batch_size),
      seed_(seed),
      group_(rank.group),
      device_(rank.device),
      mini_batch_tokens_(setup.options.mini_batch_tokens.value_or(device_.is_cpu() ? kMiniBatchOnCpu
                                                                                   : kTokensOnGpu)),
      drawn_(SentenceEpoch::Draw(setup.train, batch_size, seed, epoch_)) {
  if (drawn_.rows == 0)
    throw InputError(
        "no class has two texts to train on; check --label_column, or give --data_kind=sentences");
  const int64_t first = std::ssize(drawn_.batches[0]);
  if (first < batch_size && setup.train[0].kind != RowKind::kScored) {
    throw InputError("the training data has too few distinct texts for a batch of ", batch_size,
                     ": only ", first,
                     " rows that share no text were found; add rows, or lower --batch_size");
  }
  if (drawn_.left_out * 20 > drawn_.rows) {
    LogJobWarning(
        absl::StrCat("each epoch leaves out about ", drawn_.left_out, " of the ", drawn_.rows,
                     " rows, as a batch has no text twice; a lower --batch_size leaves out fewer"));
  }
  const std::vector<int64_t> lengths = TextsOf(drawn_.batches[0]).lengths;
  usual_tokens_ = std::reduce(lengths.begin(), lengths.end()) / group_.size();
}

Batch EmbedderData::Next() {
  const auto [epoch, batch] = std::div(step_++, steps_per_epoch());
  if (std::exchange(epoch_, epoch) != epoch)
    drawn_ = SentenceEpoch::Draw(setup_.train, batch_size_, seed_, epoch);
  return {[this, rows = drawn_.batches[batch]] { return std::vector{InputsOf(rows)}; }};
}

EmbedderData::Texts EmbedderData::TextsOf(const Rows& rows) const {
  Texts texts;
  const auto add = [&](const SentenceRow& row, size_t column) {
    texts.sequences.push_back(setup_.TokensOf(row.texts[column], row.has_documents && column > 0));
    texts.lengths.push_back(std::ssize(texts.sequences.back()));
    texts.classes.push_back(row.class_number);
  };
  for (const size_t column : {0, 1}) {
    for (const SentenceRow& row : rows) add(row, column);
  }
  for (const SentenceRow& row : rows) {
    for (size_t column = 2; column < row.texts.size(); ++column) add(row, column);
  }
  return texts;
}

at::Tensor EmbedderData::LabelsOf(const Rows& rows, const Texts& texts) const {
  if (std::ranges::count(setup_.train, RowKind::kLabelled, &SentenceSet::kind) > 0)
    return Upload(texts.classes, device_);
  if (setup_.train[0].kind != RowKind::kScored) return {};
  std::vector<double> scores;
  for (const SentenceRow& row : rows) scores.push_back(row.score);
  return Upload(at::tensor(scores, at::kDouble), device_);
}

Inputs EmbedderData::InputsOf(const Rows& rows) const {
  const Texts texts = TextsOf(rows);
  const int ranks = group_.size();
  const int64_t tokens = std::reduce(texts.lengths.begin(), texts.lengths.end());
  const int64_t parts =
      std::min(1 + (tokens - 1) / (ranks * mini_batch_tokens_), std::ssize(texts.lengths));
  const auto bins = BalanceByLength(texts.lengths, static_cast<int>(ranks * parts));
  std::vector<Sequences> sequences(bins.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    for (const size_t text : bins[bin]) sequences[bin].push_back(texts.sequences[text]);
  }

  // An empty mini-batch is always filled, as one token gives every parameter its gradient.
  const PackedShape shape = rounds_shapes_
                                ? PackedShape::RoundedFor(sequences, *setup_.model.steps.max_length)
                                : PackedShape();
  const auto is_filled = [&](size_t bin) { return rounds_shapes_ || bins[bin].empty(); };
  std::vector<int64_t> starts, rows_of_rank(ranks);
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    starts.push_back(rows_of_rank[bin % ranks]);
    rows_of_rank[bin % ranks] += is_filled(bin) ? shape.sequences : std::ssize(bins[bin]);
  }

  EmbedderBatch batch{.slots = std::ranges::max(rows_of_rank)};
  std::vector<int64_t> order(texts.sequences.size());
  for (int64_t bin = 0; bin < std::ssize(bins); ++bin) {
    for (int64_t row = bin % ranks * batch.slots + starts[bin]; const size_t text : bins[bin])
      order[text] = row++;
    if (bin % ranks != group_.rank()) continue;
    batch.mini_batches.push_back(
        is_filled(bin) ? PackedBatch::Filled(sequences[bin], shape, setup_.config, device_)
                       : PackedBatch(sequences[bin], setup_.config, device_));
  }
  batch.order = Upload(order, device_);
  return {.global_size = std::ssize(rows),
          .labels = LabelsOf(rows, texts),
          .indices = std::move(batch)};
}

}  // namespace lockstep
