// Attention and the residual step of a model that is only evaluated, in float32 or under bfloat16
// autocast. They round otherwise than training's operations, so a recomputed pass cannot use them.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CPU_INFERENCE_H_
#define LOCKSTEP_MODELS_OPS_CPU_CPU_INFERENCE_H_

#include <ATen/core/Tensor.h>

#include "models/ops/plain/branch.h"

namespace lockstep {

// Returns whether the functions below take `x` as an activation: gradients are off, and it is on
// the CPU, in one of their types and not empty.
bool SuitsCpuInference(const at::Tensor& x);

// Computes Attend with no options. The operands have one type, which the result has too.
at::Tensor AttendForInference(const at::Tensor& queries, const at::Tensor& keys,
                              const at::Tensor& values, const at::Tensor& bounds);

// Computes AddNorm for a float32 residual and norm. The input has the branch's type.
Stream AddNormForInference(const at::Tensor& residual, const at::Tensor& branch,
                           const NormWeights& norm, bool post_norm);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CPU_INFERENCE_H_
