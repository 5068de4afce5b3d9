#include "trainers/retrieval/nearest.h"

#include <torch/types.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "distributed/base/activity.h"
#include "models/ssl/l2_normalize.h"
#include "models/text/sentence_steps.h"

namespace lockstep {
namespace {

constexpr int64_t kQueriesAtOnce = 1024;
constexpr int64_t kVectorsAtOnce = 4096;

}  // namespace

Nearest::Nearest(const at::Tensor& queries, int64_t count, Similarity similarity)
    : count_(count),
      similarity_(similarity),
      queries_(similarity == Similarity::kCosine ? L2Normalize(queries) : queries),
      scores_(queries.new_empty({queries.size(0), 0})),
      documents_(scores_.to(at::kLong)) {}

void Nearest::Add(const at::Tensor& vectors, const std::vector<int64_t>& documents) {
  const int64_t size = std::ssize(documents);
  for (int64_t first = 0, end = 0; first < size; first = end) {
    end = std::min(size, first + kVectorsAtOnce);
    while (end < size && documents[end] == documents[end - 1]) ++end;
    const at::Tensor block = vectors.slice(0, first, end).to(queries_.options());
    AddBlock(similarity_ == Similarity::kCosine ? L2Normalize(block) : block,
             std::span(documents).subspan(first, end - first));
  }
}

at::Tensor Nearest::Scores(const at::Tensor& queries, const at::Tensor& vectors) const {
  constexpr int64_t kWithoutProducts = 2;  // Products would round small distances away.
  if (similarity_ == Similarity::kCosine || similarity_ == Similarity::kDot)
    return queries.mm(vectors.t());
  return -at::cdist(queries, vectors, similarity_ == Similarity::kEuclidean ? 2 : 1,
                    kWithoutProducts);
}

void Nearest::AddBlock(const at::Tensor& vectors, std::span<const int64_t> documents) {
  std::vector<int64_t> distinct, places;
  for (const int64_t document : documents) {
    if (distinct.empty() || distinct.back() != document) distinct.push_back(document);
    places.push_back(std::ssize(distinct) - 1);
  }
  const at::Tensor numbers = at::tensor(distinct).to(queries_.device());
  const at::Tensor owners = at::tensor(places).to(queries_.device());
  const int64_t kept = std::min(count_, scores_.size(1) + std::ssize(distinct));

  std::vector<at::Tensor> best_scores, best_documents;
  for (int64_t first = 0; first < queries_.size(0); first += kQueriesAtOnce) {
    NoteProgress();
    const auto some = [&](const at::Tensor& all) {
      return all.slice(0, first, first + kQueriesAtOnce);
    };
    at::Tensor scores = Scores(some(queries_), vectors);
    const int64_t rows = scores.size(0);
    if (distinct.size() < documents.size())
      scores = scores.new_full({rows, std::ssize(distinct)}, -INFINITY)
                   .scatter_reduce_(1, owners.expand({rows, -1}), scores, "amax");
    const auto [best, columns] = at::cat({some(scores_), scores}, 1).topk(kept, 1);
    best_scores.push_back(best);
    best_documents.push_back(
        at::cat({some(documents_), numbers.expand({rows, -1})}, 1).gather(1, columns));
  }
  scores_ = at::cat(best_scores);
  documents_ = at::cat(best_documents);
}

std::vector<std::vector<Hit>> Nearest::Hits() const {
  const at::Tensor scores = scores_.cpu().to(at::kDouble), documents = documents_.cpu();
  const auto score = scores.accessor<double, 2>();
  const auto document = documents.accessor<int64_t, 2>();
  std::vector<std::vector<Hit>> hits(scores.size(0));
  for (int64_t query = 0; query < scores.size(0); ++query) {
    for (int64_t i = 0; i < scores.size(1); ++i)
      hits[query].push_back({document[query][i], score[query][i]});
    std::ranges::sort(hits[query], {},
                      [](const Hit& hit) { return std::pair(-hit.score, hit.document); });
  }
  return hits;
}

}  // namespace lockstep
