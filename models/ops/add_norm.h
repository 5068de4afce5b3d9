// The end of a transformer's branch and the LayerNorm after it, in ATen's operators.

#ifndef LOCKSTEP_MODELS_OPS_ADD_NORM_H_
#define LOCKSTEP_MODELS_OPS_ADD_NORM_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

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

// Adds the branch and normalises the sum, which gives the input. With `post_norm` that also becomes
// the stream, and otherwise the sum does.
Stream AddNorm(const at::Tensor& residual, const Branch& branch, const NormWeights& norm,
               bool post_norm);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_ADD_NORM_H_
