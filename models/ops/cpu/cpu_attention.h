#ifndef LOCKSTEP_MODELS_OPS_CPU_CPU_ATTENTION_H_
#define LOCKSTEP_MODELS_OPS_CPU_CPU_ATTENTION_H_

#include <ATen/core/Tensor.h>

#include "models/ops/plain/attend_options.h"

namespace lockstep {

// Attend, for the CPU: one head of one sequence at a time, with no padding. The queries, keys and
// values are all in float32 or all in bfloat16, and any relative terms in float32. `bounds` and
// `causal` are PackedLayout's. The backward pass computes the weights again, a few queries at a
// time. The result does not depend on the number of threads.
at::Tensor AttendOnCpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                       const at::Tensor& bounds, bool causal, const AttendOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CPU_ATTENTION_H_
