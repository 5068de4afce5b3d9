#ifndef LOCKSTEP_TRAINERS_RETRIEVAL_NEAREST_H_
#define LOCKSTEP_TRAINERS_RETRIEVAL_NEAREST_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>
#include <vector>

#include "models/text/sentence_steps.h"

namespace lockstep {

struct Hit {
  int64_t document = 0;
  double score = 0;
};

// Keeps each query's nearest documents, exactly, as the documents pass by. Its memory does not grow
// with their number.
class Nearest {
 public:
  // `queries` is [queries, dimension], on the device that is to compute.
  Nearest(const at::Tensor& queries, int64_t count, Similarity similarity);

  // `documents` has the number of each row's document, in rising order. A document with several
  // rows scores as the nearest of them, and they must come in one call.
  void Add(const at::Tensor& vectors, const std::vector<int64_t>& documents);

  // Returns each query's hits, the nearest first. Of two equal ones, the earlier document leads.
  std::vector<std::vector<Hit>> Hits() const;

 private:
  void AddBlock(const at::Tensor& vectors, std::span<const int64_t> documents);
  at::Tensor Scores(const at::Tensor& queries, const at::Tensor& vectors) const;

  int64_t count_;
  Similarity similarity_;
  at::Tensor queries_;
  at::Tensor scores_, documents_;  // Both are [queries, at most count].
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RETRIEVAL_NEAREST_H_
