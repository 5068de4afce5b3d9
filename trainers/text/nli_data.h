#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_DATA_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_DATA_H_

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "models/text/parts/packed_batch.h"
#include "models/text/tokenizer/pair_template.h"
#include "trainers/data/sampler.h"
#include "trainers/data/text/mixture.h"
#include "trainers/data/text/pairs.h"
#include "trainers/data/text/token_table.h"
#include "trainers/data/worker_pool.h"
#include "trainers/text/nli_setup.h"

namespace lockstep {

// The rows of a run as tokens, and this rank's batches of them.
class NliData final : public BatchSource {
 public:
  // Tokenizes the evaluation sets, and logs each set's rows and labels. Communicates. `setup` must
  // outlive it.
  NliData(const NliSetup& setup, int64_t seed, const Rank& rank);

  int64_t epoch_size() const { return epoch_size_; }
  int64_t steps_per_epoch() const { return std::max<int64_t>(1, sampler_.steps_per_epoch()); }

  // From now on all ranks' micro-batches of an update are filled to one rounded shape.
  void RoundShapes() { rounds_shapes_ = true; }

  void Start(int64_t begin, int64_t /*end*/) override { step_ = begin; }
  // The global batch is dealt out to all ranks' micro-batches so that they have equal tokens. Each
  // has a PackedBatch as its indices.
  Batch Next() override;

  // Returns the training rows of one epoch, in order, as --train_weights repeats them. The next two
  // take those numbers.
  std::vector<int64_t> EpochRows() const;
  ParsedLabel LabelOf(int64_t row) const;
  std::span<const Token> TokensOf(int64_t row) const { return setup_.train.tokens()[row]; }

  // These take one of the setup's evaluation or test sets.
  std::span<const Token> TokensOf(const PairSet& set, int64_t row) const {
    return eval_tokens_[eval_starts_.at(&set) + row];
  }
  // Returns whether each row was cut to --max_length.
  std::vector<bool> Truncated(const PairSet& set) const;

 private:
  int64_t AddSets(const Rank& rank);
  void AddScoredSet(const char* role, const PairSet& set, WorkerPool& pool);
  void WarnOfOverlap(const PairSet& set, int64_t first) const;  // Its tokens start at `first`.
  std::vector<Inputs> MicroBatches(const std::vector<int64_t>& rows) const;

  const NliSetup& setup_;
  ProcessGroup& group_;
  c10::Device device_;
  int64_t step_ = 0;
  bool rounds_shapes_ = false;
  TokenTable eval_tokens_;
  std::vector<WeightedSource> weighted_sources_;
  std::map<const PairSet*, int64_t> eval_starts_;
  int64_t epoch_size_;
  Sampler sampler_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_DATA_H_
