#include "trainers/retrieval/retrieval_scores.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"

namespace lockstep {

RetrievalScores::RetrievalScores(const std::vector<std::vector<Hit>>& hits,
                                 const std::vector<std::vector<int64_t>>& relevant) {
  for (size_t query = 0; query < hits.size(); ++query) {
    const int64_t right = std::ssize(relevant[query]);
    if (right == 0) continue;
    double gain = 0, best_gain = 0, found = 0;
    for (int64_t rank = 1; rank <= kScoredHits; ++rank) {
      const double discount = 1 / std::log2(rank + 1);
      if (rank <= right) best_gain += discount;
      if (rank > std::ssize(hits[query]) ||
          !std::ranges::binary_search(relevant[query], hits[query][rank - 1].document))
        continue;
      gain += discount;
      if (found++ == 0) mrr += 1.0 / rank;
      if (rank == 1) ++first;
    }
    ndcg += gain / best_gain;
    recall += found / right;
    ++queries;
  }
  for (double* score : {&ndcg, &mrr, &recall, &first}) *score *= 100.0 / queries;
}

std::string RetrievalScores::Text() const {
  return absl::StrFormat("nDCG@10 %.2f MRR@10 %.2f recall@10 %.2f right first %.2f (%d queries)",
                         ndcg, mrr, recall, first, queries);
}

}  // namespace lockstep
