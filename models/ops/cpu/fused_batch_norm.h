// BatchNorm for the CPU in two passes over memory each way, with no copies for the groups.

#ifndef LOCKSTEP_MODELS_OPS_CPU_FUSED_BATCH_NORM_H_
#define LOCKSTEP_MODELS_OPS_CPU_FUSED_BATCH_NORM_H_

#include "models/ops/plain/batch_norm.h"

namespace lockstep {

// Returns true for channels-last CPU tensors in float32 or bfloat16 with a multiple of 8 channels,
// unless gradients are wanted in evaluation mode.
bool CanFuseBatchNorm(const at::Tensor& input, bool training, const Epilogue& epilogue = {});

// The result equals BatchNorm's to rounding, and does not depend on the number of threads.
at::Tensor FusedBatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                          int64_t groups, const Epilogue& epilogue);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_CPU_FUSED_BATCH_NORM_H_
