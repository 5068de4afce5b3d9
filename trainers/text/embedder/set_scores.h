// Scores a set by its texts' embeddings.

#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_SET_SCORES_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_SET_SCORES_H_

#include <torch/types.h>

#include <vector>

#include "trainers/engine/objective.h"
#include "trainers/retrieval/nearest.h"
#include "trainers/text/embedder/scored_set.h"

namespace lockstep {

struct Embeddings {
  Embeddings Cut(int64_t dimension) const {
    return {queries.slice(1, 0, dimension), documents.slice(1, 0, dimension)};
  }

  at::Tensor queries, documents;
};

// Searches for as many of the first queries as have embeddings. A query does not find its own text,
// unless that is its answer.
std::vector<std::vector<Hit>> HitsOf(const ScoredSet& set, const Embeddings& embeddings);

// The first field is the set's main score.
Report ReportOf(const ScoredSet& set, const Embeddings& embeddings);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_SET_SCORES_H_
