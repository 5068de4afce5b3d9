#ifndef LOCKSTEP_TRAINERS_RETRIEVAL_RERANKER_H_
#define LOCKSTEP_TRAINERS_RETRIEVAL_RERANKER_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>
#include <string>

#include "trainers/retrieval/search_texts.h"
#include "trainers/run/run_options.h"
#include "trainers/text/predict/answerer.h"

namespace lockstep {

// A cross-encoder, which reads a query and a document together and gives them one score.
class Reranker {
 public:
  // Throws InputError.
  Reranker(const std::string& model, bool windows, std::optional<int64_t> batch_size,
           const RunOptions& run, c10::Device device);

  // Gives each query's first `depth` hits its scores and their order, and drops the others.
  void Rerank(TextResult& result, int64_t depth);

 private:
  Answerer answerer_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RETRIEVAL_RERANKER_H_
