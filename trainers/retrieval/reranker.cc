#include "trainers/retrieval/reranker.h"

#include <torch/types.h>

#include <algorithm>
#include <vector>

#include "distributed/base/input_error.h"
#include "distributed/base/progress_bar.h"
#include "models/io/value.h"
#include "trainers/retrieval/nearest.h"

namespace lockstep {

Reranker::Reranker(const std::string& model, bool windows, std::optional<int64_t> batch_size,
                   const RunOptions& run, c10::Device device)
    : answerer_(
          {.model = model},
          {.out = "", .windows = windows, .second_is_passage = true, .batch_size = batch_size}, run,
          device) {
  if (answerer_.outputs() != 1) {
    throw InputError("--reranker=", model, " has ", answerer_.outputs(),
                     " outputs, and a reranker gives one score; use one such as "
                     "cross-encoder/ms-marco-MiniLM-L6-v2");
  }
}

void Reranker::Rerank(TextResult& result, int64_t depth) {
  constexpr size_t kPairsAtOnce = 512;
  ProgressBar bar("reranking", std::ssize(result.hits));
  std::vector<Question> questions;
  std::vector<Hit*> waiting;
  for (size_t query = 0; query < result.hits.size(); ++query, bar.Advance()) {
    std::vector<Hit>& hits = result.hits[query];
    hits.resize(std::min(depth, std::ssize(hits)));
    for (Hit& hit : hits) {
      questions.push_back({result.query_texts[query], DocumentText(result, hit.document)});
      waiting.push_back(&hit);
    }
    if (questions.size() < kPairsAtOnce && query + 1 < result.hits.size()) continue;
    const std::vector<Value::List> answers = answerer_.Answer(questions);
    for (size_t i = 0; i < answers.size(); ++i) waiting[i]->score = answers[i][0].AsNumber();
    questions.clear();
    waiting.clear();
  }
  for (std::vector<Hit>& hits : result.hits)
    std::ranges::stable_sort(hits, std::greater(), &Hit::score);
  answerer_.WarnOfTruncation();
  result.LogScores("after reranking");
}

}  // namespace lockstep
