#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_DATA_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_DATA_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "distributed/launch.h"
#include "distributed/process_group.h"
#include "models/text/parts/packed_batch.h"
#include "trainers/data/text/sentence_batches.h"
#include "trainers/engine/objective.h"
#include "trainers/engine/task.h"
#include "trainers/text/embedder/embedder_setup.h"

namespace lockstep {

// This rank's part of a global batch, as Inputs::indices. The batch's texts are in the order of all
// anchors, all positives, and all negatives. Inputs::labels has each scored pair's score or, if the
// run has classes, each text's.
struct EmbedderBatch {
  std::vector<PackedBatch> mini_batches;
  int64_t slots = 0;  // Each rank's embeddings are padded to so many before they are gathered.
  at::Tensor order;   // It has each text's row among the gathered ones.
};

class EmbedderData final : public BatchSource {
 public:
  // `setup` must outlive it. Throws InputError if no batch can be filled.
  EmbedderData(const EmbedderSetup& setup, int64_t batch_size, int64_t seed, const Rank& rank);

  int64_t steps_per_epoch() const { return std::ssize(drawn_.batches); }
  int64_t rows_per_epoch() const { return drawn_.rows; }
  int64_t usual_tokens() const { return usual_tokens_; }  // A rank has about so many in an update.
  int64_t mini_batch_tokens() const { return mini_batch_tokens_; }

  // From now on all ranks' mini-batches of an update are filled to one rounded shape.
  void RoundShapes() { rounds_shapes_ = true; }

  void Start(int64_t begin, int64_t /*end*/) override { step_ = begin; }

  // The texts are dealt out to all ranks' mini-batches so that they have equal tokens.
  Batch Next() override;

 private:
  using Rows = std::vector<SentenceRow>;

  struct Texts {
    Sequences sequences;
    std::vector<int64_t> lengths, classes;
  };

  Texts TextsOf(const Rows& rows) const;
  Inputs InputsOf(const Rows& rows) const;
  at::Tensor LabelsOf(const Rows& rows, const Texts& texts) const;

  const EmbedderSetup& setup_;
  int64_t batch_size_;
  int64_t seed_;
  ProcessGroup& group_;
  c10::Device device_;
  int64_t mini_batch_tokens_;
  int64_t usual_tokens_ = 0;
  bool rounds_shapes_ = false;
  int64_t step_ = 0;
  int64_t epoch_ = 0;
  SentenceEpoch drawn_;  // It is that epoch.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_DATA_H_
