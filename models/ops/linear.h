// Layers with large weights. On the CPU in float32, their backward pass adds a weight's gradient
// straight into weight.grad(), which under DDP is the bucket that is sent: no second tensor of the
// weight's size is made, cleared or copied. So autograd::grad() returns no gradient for the weight,
// and also accumulates into weight.grad().

#ifndef LOCKSTEP_MODELS_OPS_LINEAR_H_
#define LOCKSTEP_MODELS_OPS_LINEAR_H_

#include <ATen/core/Tensor.h>

#include <vector>

namespace lockstep {

// Computes at::linear, for `x` of two dimensions. `bias` may be undefined.
at::Tensor Linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias);

// Does the same, and leaves the weight's gradient to autograd.
at::Tensor Affine(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias = {});

// Applies layers of one shape to one input. On a GPU, where launches cost more than joining the
// weights does, that is a single matrix product.
std::vector<at::Tensor> Linears(const at::Tensor& x, const std::vector<at::Tensor>& weights,
                                const std::vector<at::Tensor>& biases);

// Computes at::embedding, for `ids` of one dimension. The row `padding` gets no gradient.
at::Tensor Embed(const at::Tensor& table, const at::Tensor& ids, int64_t padding = -1);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_LINEAR_H_
