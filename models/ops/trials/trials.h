// Runs Lockstep's GPU kernels beside ATen's on random tensors. It uses no default generator.

#ifndef LOCKSTEP_MODELS_OPS_TRIALS_TRIALS_H_
#define LOCKSTEP_MODELS_OPS_TRIALS_TRIALS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

#include "models/ops/trials/measures.h"

namespace lockstep {

// One way in which a network calls batch norm.
struct NormCall {
  std::vector<int64_t> shape;  // [N, C] or [N, C, H, W]
  int64_t groups = 1;
  bool residual = false;
  bool relu = false;
  bool training = true;
  bool backward = true;
  bool synchronized = false;  // It tries SyncBatchNorm, with one group and no peer.

  auto operator<=>(const NormCall&) const = default;
};

Errors BatchNormErrors(const NormCall& call, const at::TensorOptions& options);
Errors PixelsErrors(const std::vector<int64_t>& shape, const at::TensorOptions& options);

Timing TimeBatchNorm(const NormCall& call, const at::TensorOptions& options);
Timing TimePixels(const std::vector<int64_t>& shape, const at::TensorOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_TRIALS_TRIALS_H_
