#ifndef LOCKSTEP_MODELS_SSL_SENTENCE_LOSSES_H_
#define LOCKSTEP_MODELS_SSL_SENTENCE_LOSSES_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

// The losses of sentence-transformers. Each takes embeddings of unit length.

// Multiple negatives ranking (Henderson et al., 2017), which is also SimCSE's loss (Gao et al.,
// 2021): each anchor picks its positive among all candidates, by cross-entropy over the scaled
// cosines. `positives` has each anchor's row of `candidates`. If `excluded` is defined, it is
// [anchors, candidates], and true where a candidate is no negative. Returns the sum over the
// anchors.
at::Tensor RankingLoss(const at::Tensor& anchors, const at::Tensor& candidates,
                       const at::Tensor& positives, const at::Tensor& excluded, double scale);

// CoSENT (Huang et al., 2024) penalises each two pairs whose cosines are not in their scores'
// order.
at::Tensor CosentLoss(const at::Tensor& cosines, const at::Tensor& scores, double scale);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_SSL_SENTENCE_LOSSES_H_
