#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_SCORER_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_SCORER_H_

#include <cstdint>
#include <vector>

#include "models/text/sentence_encoder.h"
#include "trainers/engine/objective.h"
#include "trainers/engine/task.h"
#include "trainers/run/report/html.h"
#include "trainers/text/embedder/embedder_setup.h"
#include "trainers/text/embedder/scored_set.h"

namespace lockstep {

struct SentenceScore {
  Report report;  // Its fields are for metrics.jsonl.
  Html neighbours;
};

// Scores a sentence encoder, which must be in evaluation mode. What it refers to must outlive it.
struct EmbedderScorer {
  // The ranks share out the texts, so it communicates.
  SentenceScore Score(const ScoredSet& set) const;

  const EmbedderSetup& setup;
  SentenceEncoder& model;
  const TaskContext& context;
  std::vector<int64_t> dimensions;  // The first is the whole, and each other gets a score too.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_SCORER_H_
