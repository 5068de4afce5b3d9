#ifndef LOCKSTEP_MODELS_OPS_PLAIN_ATTEND_OPTIONS_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_ATTEND_OPTIONS_H_

#include <ATen/core/Tensor.h>

#include <cmath>
#include <cstdint>

namespace lockstep {

// The window and the relative terms need a query for every token, and exclude each other.
struct AttendOptions {
  // The scores are multiplied by this. Each of DeBERTa's terms adds to their variance.
  double scale(int64_t head_dim) const {
    return 1 / std::sqrt(head_dim * (1 + relative_keys.defined() + relative_queries.defined()));
  }
  bool is_relative() const {
    return relative_keys.defined() || relative_queries.defined() || distance_bias.defined();
  }

  double dropout = 0;
  int64_t window = 0;  // If it is positive, no token attends to one that is farther away.
  // DeBERTa's terms are optional, and [2L - 1, heads, head_dim]. For query i and key j, with
  // d = L - 1 + i - j, the score gains q_i . relative_keys[d] and k_j . relative_queries[d].
  at::Tensor relative_keys, relative_queries;
  // MPNet's term is optional, and [2L - 1, heads]. The scaled score gains distance_bias[d].
  at::Tensor distance_bias;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_ATTEND_OPTIONS_H_
