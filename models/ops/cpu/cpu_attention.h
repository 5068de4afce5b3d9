#ifndef LOCKSTEP_MODELS_OPS_CPU_CPU_ATTENTION_H_
#define LOCKSTEP_MODELS_OPS_CPU_CPU_ATTENTION_H_

#include <ATen/core/Tensor.h>

#include "models/ops/plain/attend_options.h"

namespace lockstep {

// Attend, for float32 on the CPU: one head of one sequence at a time, in place in the packed rows,
// with no padding. `bounds` and `causal` are PackedLayout's. The backward pass computes the weights
// of long sequences again, a few rows at a time. The result does not depend on the number of
// threads.
at::Tensor AttendOnCpu(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values,
                       const at::Tensor& bounds, bool causal, const AttendOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_CPU_ATTENTION_H_
