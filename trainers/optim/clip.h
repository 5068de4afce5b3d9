#ifndef LOCKSTEP_TRAINERS_OPTIM_CLIP_H_
#define LOCKSTEP_TRAINERS_OPTIM_CLIP_H_

#include <ATen/core/Tensor.h>

namespace lockstep {

// Returns the scalar by which to divide the gradients so that their joint norm is at most
// `max_norm`, as in torch.nn.utils.clip_grad_norm_. It stays on their device.
at::Tensor ClipDivisor(at::TensorList gradients, double max_norm);

// Multiplies each tensor by its element of the vector `factors`. `own_kernel` allows Lockstep's GPU
// kernel, which takes float32.
void ScaleEach(at::TensorList tensors, const at::Tensor& factors, bool own_kernel);

// Scales each gradient whose own norm is above `max_norm` down to it, as DINO does.
void ClipEach(at::TensorList gradients, double max_norm, bool own_kernel = false);

// Returns the vector by which ClipEach would divide them.
at::Tensor ClipDivisors(at::TensorList gradients, double max_norm);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_OPTIM_CLIP_H_
