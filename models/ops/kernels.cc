#include "models/ops/kernels.h"

#include <ATen/autocast_mode.h>

#include "distributed/sync_batch_norm.h"
#include "models/ops/cpu/fused_batch_norm.h"
#include "models/ops/cuda/batch_norm.h"
#include "models/ops/cuda/transformer.h"
#include "models/ops/pixels.h"

namespace lockstep {

at::Tensor Kernels::BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                              int64_t groups, const Epilogue& epilogue) const {
  auto* norm = &lockstep::BatchNorm;
  if (CanFuseBatchNorm(input, training, epilogue)) norm = &FusedBatchNorm;
  if (own_batch_norm && gpu::CanRunBatchNorm(input, state)) norm = &gpu::BatchNorm;
  return norm(input, state, training, groups, epilogue);
}

at::Tensor Kernels::SyncBatchNorm(const at::Tensor& input, const BatchNormState& state,
                                  Collectives& collectives, int ranks_per_group,
                                  const Epilogue& epilogue) const {
  if (own_batch_norm && gpu::CanRunBatchNorm(input, state)) {
    return gpu::SyncBatchNorm(input, state, collectives, ranks_per_group, epilogue);
  }
  return epilogue(lockstep::SyncBatchNorm(input, state, collectives, ranks_per_group));
}

at::Tensor Kernels::NormalizePixels(const at::Tensor& bytes, at::ScalarType dtype,
                                    const Normalization& normalization) const {
  if (!own_pixels || bytes.is_floating_point())
    return lockstep::NormalizePixels(bytes, dtype, normalization);
  const bool mixed = at::autocast::is_autocast_enabled(at::kCUDA);
  return gpu::NormalizePixels(bytes, mixed ? at::autocast::get_autocast_dtype(at::kCUDA) : dtype,
                              normalization);
}

DinoSums Kernels::DinoCrossEntropy(const at::Tensor& student, const at::Tensor& teacher,
                                   const at::Tensor& center,
                                   const at::Tensor& teacher_temperature) const {
  const bool own = own_dino_loss && gpu::CanRunDinoCrossEntropy(student);
  return (own ? gpu::DinoCrossEntropy : lockstep::DinoCrossEntropy)(student, teacher, center,
                                                                    teacher_temperature);
}

}  // namespace lockstep
