// Picks a kernel for each call of these operations: Lockstep's for the GPU, Lockstep's for the CPU,
// or ATen's. All give the same result, to rounding.

#ifndef LOCKSTEP_MODELS_OPS_KERNELS_H_
#define LOCKSTEP_MODELS_OPS_KERNELS_H_

#include <ATen/core/Tensor.h>

#include "distributed/collectives.h"
#include "models/ops/pixels.h"
#include "models/ops/plain/batch_norm.h"
#include "models/ops/plain/dino_loss.h"

namespace lockstep {

struct Kernels {
  // See models/ops/plain/batch_norm.h and distributed/sync_batch_norm.h.
  at::Tensor BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                       int64_t groups, const Epilogue& epilogue) const;
  at::Tensor SyncBatchNorm(const at::Tensor& input, const BatchNormState& state,
                           Collectives& collectives, int ranks_per_group,
                           const Epilogue& epilogue) const;

  // See pixels.h. Under autocast the result may already have the type of a convolution's input.
  at::Tensor NormalizePixels(const at::Tensor& bytes, at::ScalarType dtype,
                             const Normalization& normalization = {}) const;

  // See dino_loss.h.
  DinoSums DinoCrossEntropy(const at::Tensor& student, const at::Tensor& teacher,
                            const at::Tensor& center, const at::Tensor& teacher_temperature) const;

  // These allow Lockstep's GPU kernels. ChooseKernels sets them to the same values on all ranks.
  bool own_batch_norm = false;
  bool own_pixels = false;
  bool own_blocks = false;  // Those of a transformer block. See models/layers/residual.h.
  bool own_dino_loss = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_KERNELS_H_
