// The kernels as operators of LibTorch's dispatcher, in the namespace `lockstep`. A profile then
// names them, and simulated GPUs check their tensors as they check those of ATen's operators.
//
// Activations are [N, C] or channels-last [N, C, H, W]. A tensor that is called optional may be
// undefined. No operator is differentiable: batch_norm.h and transformer.h join them to autograd.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_OPERATORS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_OPERATORS_H_

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <tuple>

namespace lockstep::gpu {

struct Operators {
  using In = const at::Tensor&;

  // Returns Moments as [groups, parts, C, 3]. With `join` there is one part.
  c10::TypedOperatorHandle<at::Tensor(In x, int64_t groups, bool join)> batch_norm_moments;

  // Returns y, the Statistics, and with `save_mask` the ReLU's mask. The residual and
  // num_batches_tracked are optional. Without the optional moments, it runs in evaluation mode.
  c10::TypedOperatorHandle<std::tuple<at::Tensor, at::Tensor, at::Tensor>(
      In x, In residual, In moments, In weight, In bias, In running_mean, In running_var,
      In num_batches_tracked, double momentum, double epsilon, bool relu, bool save_mask)>
      batch_norm_forward;

  // Returns GradientSums as [groups, parts, C, 2]. The mask is optional.
  c10::TypedOperatorHandle<at::Tensor(In dy, In x, In statistics, In mask, bool join)>
      batch_norm_gradient_sums;

  // Returns the gradients of x, the weight, the bias and, if asked for, the residual. Without
  // `batch_sums` it is in evaluation mode.
  c10::TypedOperatorHandle<std::tuple<at::Tensor, at::Tensor, at::Tensor, at::Tensor>(
      In dy, In x, In statistics, In mask, In weight, In local_sums, In batch_sums,
      bool with_residual)>
      batch_norm_backward;

  // Takes contiguous bytes [..., 3], and returns byte * scale + shift in the same shape.
  c10::TypedOperatorHandle<at::Tensor(In bytes, at::ArrayRef<double> scale,
                                      at::ArrayRef<double> shift, at::ScalarType dtype)>
      normalize_pixels;

  // The rest follow the structures of NAME_kernels.h, with an undefined tensor for a null pointer.

  // Returns the sum, `normed` in `dtype`, `wide` if it is asked for, and the RowStatistics.
  c10::TypedOperatorHandle<std::tuple<at::Tensor, at::Tensor, at::Tensor, at::Tensor>(
      In residual, In values, In bias, In scale, In kept, In key, double dropout, In weight,
      In norm_bias, double epsilon, at::ScalarType dtype, bool with_wide)>
      add_norm_forward;
  // Returns the gradients of the residual and, `with_branch`, of the values, and the parts.
  c10::TypedOperatorHandle<std::tuple<at::Tensor, at::Tensor, at::Tensor>(
      In d_sum, In d_normed, In d_wide, In sum, In statistics, In weight, In values, In bias,
      In scale, In kept, In key, double dropout, at::ScalarType dtype, bool with_branch)>
      add_norm_backward;

  c10::TypedOperatorHandle<at::Tensor(In x, In bias, int64_t activation, bool gated)>
      activate_forward;
  // Returns the gradient of x, and the parts.
  c10::TypedOperatorHandle<std::tuple<at::Tensor, at::Tensor>(In dy, In x, In bias,
                                                              int64_t activation, bool gated)>
      activate_backward;

  // Returns the parts and the SoftmaxTerms.
  c10::TypedOperatorHandle<std::tuple<at::Tensor, at::Tensor>(
      In student, In teacher, In center, In teacher_temperature, double student_temperature)>
      dino_loss_forward;
  c10::TypedOperatorHandle<at::Tensor(In d_loss, In terms, In student, In teacher, In center,
                                      In teacher_temperature, double student_temperature)>
      dino_loss_backward;

  // `divisors` has one value for all tensors, or one for each.
  c10::TypedOperatorHandle<void(
      at::TensorList parameters, at::TensorList gradients, at::TensorList first_moments,
      at::TensorList second_moments, at::TensorList copies, at::TensorList averages,
      at::TensorList average_copies, In divisors, In lr, In decay_scale, In blocked, In steps,
      In momentum, int64_t form, double weight_decay, double epsilon)>
      adamw;

  // `factors` has one value for each tensor.
  c10::TypedOperatorHandle<void(at::TensorList tensors, In factors)> scale_each;
};

// Calling one needs a CUDA build, or the emulated kernels of the tests.
const Operators& OwnOperators();

inline bool HasKernelsFor(at::ScalarType type) {
  return type == at::kFloat || type == at::kHalf || type == at::kBFloat16;
}

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_OPERATORS_H_
