// Batch norm with the residual add and ReLU through Lockstep's CUDA kernels, joined to autograd.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_H_
#define LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_H_

#include <ATen/core/Tensor.h>

#include "distributed/collectives.h"
#include "models/ops/plain/batch_norm.h"

namespace lockstep::gpu {

// Returns true for [N, C] and [N, C, H, W] in float32 or 16 bits, with a float32 state.
bool CanRunBatchNorm(const at::Tensor& input, const BatchNormState& state);

// These equal lockstep::BatchNorm and lockstep::SyncBatchNorm to rounding, in channels-last memory.
// All ranks must call the same SyncBatchNorm, because the two exchange different values.
at::Tensor BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                     int64_t groups, const Epilogue& epilogue);
at::Tensor SyncBatchNorm(const at::Tensor& input, const BatchNormState& state,
                         Collectives& collectives, int ranks_per_group, const Epilogue& epilogue);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_H_
