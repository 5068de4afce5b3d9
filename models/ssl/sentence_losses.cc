#include "models/ssl/sentence_losses.h"

#include <torch/types.h>

#include <cmath>

namespace lockstep {

at::Tensor RankingLoss(const at::Tensor& anchors, const at::Tensor& candidates,
                       const at::Tensor& positives, const at::Tensor& excluded, double scale) {
  at::Tensor logits = (anchors * scale).mm(candidates.t());  // [anchors, candidates]
  if (excluded.defined()) logits = logits.masked_fill(excluded, -INFINITY);
  return -logits.log_softmax(1).gather(1, positives.unsqueeze(1)).sum();
}

at::Tensor CosentLoss(const at::Tensor& cosines, const at::Tensor& scores, double scale) {
  const at::Tensor gaps = scale * (cosines.unsqueeze(1) - cosines);  // [pairs, pairs]
  const at::Tensor terms = gaps.masked_fill(scores.unsqueeze(1).ge(scores), -INFINITY);
  return at::constant_pad_nd(terms.flatten(), {1, 0}).logsumexp(0);
}

}  // namespace lockstep
