// Batch norm over slices of a batch, with what follows it in a residual network.

#ifndef LOCKSTEP_MODELS_OPS_PLAIN_BATCH_NORM_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_BATCH_NORM_H_

#include <ATen/core/Tensor.h>

#include "distributed/sync_batch_norm.h"

namespace lockstep {

// This follows a norm: it adds `residual` if that is defined, and then optionally applies a ReLU.
struct Epilogue {
  at::Tensor residual;
  bool relu = false;

  at::Tensor operator()(const at::Tensor& normalized) const;
};

// In training, each of `groups` equal, contiguous slices of the batch is normalised by its own
// statistics, and the running statistics follow the first. Uses plain ATen operators.
at::Tensor BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                     int64_t groups, const Epilogue& epilogue);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_BATCH_NORM_H_
