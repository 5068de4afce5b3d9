#ifndef LOCKSTEP_TRAINERS_RETRIEVAL_RETRIEVAL_SCORES_H_
#define LOCKSTEP_TRAINERS_RETRIEVAL_RETRIEVAL_SCORES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/retrieval/nearest.h"

namespace lockstep {

// The scores look at so many of a query's hits.
inline constexpr int64_t kScoredHits = 10;

// Each is a mean over the queries that have a right answer, in percent.
struct RetrievalScores {
  // `relevant` has each query's right documents, sorted.
  RetrievalScores(const std::vector<std::vector<Hit>>& hits,
                  const std::vector<std::vector<int64_t>>& relevant);

  std::string Text() const;

  int64_t queries = 0;
  double ndcg = 0;
  double mrr = 0;
  double recall = 0;
  double first = 0;  // The first hit is right.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RETRIEVAL_RETRIEVAL_SCORES_H_
