// Lockstep's CUDA kernels for transformers, joined to autograd. Each equals the function of the
// same name in namespace lockstep, to rounding, if its CanRun function returns true.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_TRANSFORMER_H_
#define LOCKSTEP_MODELS_OPS_CUDA_TRANSFORMER_H_

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <optional>

#include "models/ops/plain/activation_kind.h"
#include "models/ops/plain/branch.h"
#include "models/ops/plain/dino_loss.h"

namespace lockstep::gpu {

// It needs float32 rows whose width is a multiple of 4, and at most 2048.
bool CanRunAddNorm(const at::Tensor& residual);
// The branch's values and the input that it returns are in `dtype`. Dropout takes a key from
// `generator`, which is the device's by default.
Stream AddNorm(const at::Tensor& residual, const Branch& branch, const NormWeights& norm,
               bool post_norm, at::ScalarType dtype,
               const std::optional<at::Generator>& generator = {});

// The result's width must be a multiple of 4.
bool CanRunActivate(const at::Tensor& x, bool gated);
at::Tensor Activate(Activation activation, const at::Tensor& x, const at::Tensor& bias, bool gated);

bool CanRunDinoCrossEntropy(const at::Tensor& student);
DinoSums DinoCrossEntropy(const at::Tensor& student, const at::Tensor& teacher,
                          const at::Tensor& center, const at::Tensor& teacher_temperature);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_TRANSFORMER_H_
