// The steps of attention within one head, on float32 matrices that stay in the cache. Scores have a
// row for each key, so that a softmax needs no sum across a vector.

#ifndef LOCKSTEP_MODELS_OPS_CPU_ATTENTION_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_CPU_ATTENTION_KERNELS_H_

#include "models/ops/cpu/matrix.h"
#include "models/ops/cpu/padded.h"

namespace lockstep {

// Computes out = a b, or adds that to `out`. Unlike Gemm, it does not pack its factors.
void MultiplyPadded(Matrix a, Padded b, bool adds, Padded out);

// Replaces each column x with softmax(scale * x).
void SoftmaxColumns(float scale, Padded x);

// Replaces the gradient of the softmax `p` with the gradient of its input.
void SoftmaxColumnsBackward(float scale, Padded p, Padded gradient);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_ATTENTION_KERNELS_H_
