#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_BATCHES_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_BATCHES_H_

#include <cstdint>
#include <vector>

#include "trainers/data/text/sentence_set.h"

namespace lockstep {

// Cuts a sentence encoder's training sets into global batches.

struct SentenceRow {
  std::vector<int32_t> texts;  // The anchor, the positive, and then any negatives.
  bool has_documents = false;  // Those after the anchor are documents, and it is a query.
  double score = 0;
  int64_t class_number = -1;  // It is unique among all sets, or -1 if the row has no class.
};

struct SentenceEpoch {
  // An NLI sentence gives two triples of random choices, one of them with the anchor and the
  // positive swapped. A labelled text gets a random positive of its class, if that has another.
  // Unless the pairs are scored, no text is in two rows of a batch: a row goes into the first batch
  // that has room and none of its texts. The result is a function of the arguments alone.
  static SentenceEpoch Draw(const std::vector<SentenceSet>& sets, int64_t batch_size, int64_t seed,
                            int64_t epoch);

  std::vector<std::vector<SentenceRow>> batches;  // Every epoch has as many, and none is empty.
  int64_t rows = 0;
  int64_t left_out = 0;  // So many of the rows fit no batch.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_SENTENCE_BATCHES_H_
