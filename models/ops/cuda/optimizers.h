// The optimizers' CUDA kernels. adamw_kernels.h and scale_kernels.h say what each part means.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_OPTIMIZERS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_OPTIMIZERS_H_

#include <ATen/core/Tensor.h>

#include <vector>

#include "models/ops/plain/adamw_form.h"

namespace lockstep::gpu {

struct AdamWUpdate {
  void Apply() const;

  std::vector<at::Tensor> parameters, gradients, first_moments, second_moments;
  // These also have one tensor for each parameter, which may be undefined.
  std::vector<at::Tensor> copies, averages, average_copies;
  at::Tensor divisors;  // It is a scalar, a vector with one value for each parameter, or undefined.
  at::Tensor lr, decay_scale, blocked, steps, momentum;
  AdamWForm form = AdamWForm::kTorch;
  double weight_decay = 0;
  double epsilon = 0;
};

// Multiplies each float32 tensor by its element of the vector `factors`.
void ScaleEach(at::TensorList tensors, const at::Tensor& factors);

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_OPTIMIZERS_H_
