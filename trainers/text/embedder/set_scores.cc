#include "trainers/text/embedder/set_scores.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "trainers/retrieval/retrieval_scores.h"
#include "trainers/targets/correlation.h"

namespace lockstep {

std::vector<std::vector<Hit>> HitsOf(const ScoredSet& set, const Embeddings& embeddings) {
  std::vector<int64_t> documents(set.documents.size());
  std::iota(documents.begin(), documents.end(), 0);
  Nearest nearest(embeddings.queries, kScoredHits + 1, Similarity::kCosine);
  nearest.Add(embeddings.documents, documents);
  std::vector<std::vector<Hit>> hits = nearest.Hits();
  for (size_t query = 0; query < hits.size(); ++query) {
    std::erase_if(hits[query], [&](const Hit& hit) {
      return set.documents[hit.document] == set.queries[query] &&
             !std::ranges::binary_search(set.relevant[query], hit.document);
    });
  }
  return hits;
}

Report ReportOf(const ScoredSet& set, const Embeddings& embeddings) {
  if (!set.is_similarity()) {
    const RetrievalScores scores(HitsOf(set, embeddings), set.relevant);
    return {scores.Text(),
            {{"ndcg", scores.ndcg},
             {"mrr", scores.mrr},
             {"recall", scores.recall},
             {"count", scores.queries}}};
  }
  std::vector<int64_t> partners;
  for (const std::vector<int64_t>& only : set.relevant) partners.push_back(only[0]);
  const at::Tensor cosines = at::cosine_similarity(
      embeddings.queries.to(at::kDouble),
      embeddings.documents.index_select(0, at::tensor(partners)).to(at::kDouble));
  const at::Tensor gold = at::tensor(set.scores, at::kDouble);
  const double spearman = Spearman(gold, cosines), pearson = Pearson(gold, cosines);
  return {
      absl::StrFormat("Spearman %.4f Pearson %.4f (%d pairs)", spearman, pearson, partners.size()),
      {{"spearman", spearman}, {"pearson", pearson}, {"count", std::ssize(partners)}}};
}

}  // namespace lockstep
