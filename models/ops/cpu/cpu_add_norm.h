// AddNorm for the CPU, in one pass over memory each way.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CPU_ADD_NORM_H_
#define LOCKSTEP_MODELS_OPS_CPU_CPU_ADD_NORM_H_

#include "models/ops/plain/branch.h"

namespace lockstep {

// Returns true for a float32 residual, and a branch in float32 or bfloat16 that has no bias.
bool CanAddNormOnCpu(const at::Tensor& residual, const Branch& branch);

// The stream is in float32, and the input has `input_type`, which is that or bfloat16. The result
// does not depend on the number of threads.
Stream AddNormOnCpu(const at::Tensor& residual, const Branch& branch, const NormWeights& norm,
                    bool post_norm, at::ScalarType input_type);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CPU_ADD_NORM_H_
