// Layers with large weights. On the CPU in float32, their backward pass adds a weight's gradient
// straight into weight.grad(), which under DDP is the bucket that is sent: no second tensor of the
// weight's size is made, cleared or copied. So autograd::grad() returns no gradient for the weight,
// and also accumulates into weight.grad().

#ifndef LOCKSTEP_MODELS_OPS_LINEAR_H_
#define LOCKSTEP_MODELS_OPS_LINEAR_H_

#include <ATen/core/Tensor.h>
namespace lockstep {

// Computes at::linear, for `x` of two dimensions. `bias` may be undefined.
at::Tensor Linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

// Does the same, and leaves the weight's gradient to autograd.
at::Tensor Affine(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias = {});

// Computes at::embedding, for `ids` of one dimension. The row `padding` gets no gradient.
at::Tensor Embed(const at::Tensor& table, const at::Tensor& ids, int64_t padding = -1);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_LINEAR_H_
