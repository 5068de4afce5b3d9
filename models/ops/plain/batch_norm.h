// Batch norm over slices of a batch, with what follows it in a residual network.

#ifndef LOCKSTEP_MODELS_OPS_PLAIN_BATCH_NORM_H_
#define LOCKSTEP_MODELS_OPS_PLAIN_BATCH_NORM_H_

#include <ATen/core/Tensor.h>

#include <optional>

#include "distributed/sync_batch_norm.h"
#include "models/ops/plain/activation_kind.h"

namespace lockstep {

// This follows a norm: it adds `residual` if that is defined, and then applies any activation.
struct Epilogue {
  at::Tensor residual;
  std::optional<Activation> activation;

  at::Tensor operator()(const at::Tensor& normalized) const;
};

// A convolution, and the batch norm after it, which uses its running statistics.
struct FixedUnit {
  const at::Tensor& weight;
  int64_t stride;
  const BatchNormState& norm;
};

// In training, each of `groups` equal, contiguous slices of the batch is normalised by its own
// statistics, and the running statistics follow the first. Uses plain ATen operators.
at::Tensor BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                     int64_t groups, const Epilogue& epilogue);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_PLAIN_BATCH_NORM_H_
