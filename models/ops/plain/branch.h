#ifndef LOCKSTEP_MODELS_OPS_PLAIN_BRANCH_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_BRANCH_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

// The arguments and the result of AddNorm.

// It adds dropout((values + bias) * scale * kept) to the residual. Any tensor may be undefined, and
// without values there is no branch.
struct Branch {
  at::Tensor values;  // [T, C]
  at::Tensor bias;
  at::Tensor scale;
  at::Tensor kept;  // Drop path's factor for each sequence, if all are of one length.
  double dropout = 0;
};

// Without a weight there is no norm.
struct NormWeights {
  at::Tensor weight;
  at::Tensor bias;
  double epsilon = 0;
};

// The residual stream, and what the next branch multiplies, which may already be in 16 bits.
struct Stream {
  at::Tensor rows;
  at::Tensor input;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_BRANCH_H_
