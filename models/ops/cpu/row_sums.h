#ifndef LOCKSTEP_MODELS_OPS_CPU_ROW_SUMS_H_
#define LOCKSTEP_MODELS_OPS_CPU_ROW_SUMS_H_

#include <torch/types.h>

namespace lockstep {

// Returns x.sum(0) in float32, for a contiguous matrix that IsCpuActivations. It does not depend on
// the number of threads.
at::Tensor SumOfRows(const at::Tensor& x);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_ROW_SUMS_H_
