// Layers with large weights. On the CPU, their backward pass adds a weight's gradient
// straight into weight.grad(), which under DDP is the bucket that is sent: no second tensor of the
// weight's size is made, cleared or copied. So autograd::grad() returns no gradient for the weight,
// and also accumulates into weight.grad().

#ifndef LOCKSTEP_MODELS_OPS_LINEAR_H_
#define LOCKSTEP_MODELS_OPS_LINEAR_H_

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "models/ops/plain/activation_kind.h"

namespace lockstep {

// Computes at::linear and then any activation, for `x` of two dimensions. `bias` may be undefined.
// `weight` is a parameter, and all its dimensions after the first count as inputs. Under
// PackedWeights it is packed once, and may be quantised.
at::Tensor Linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                  std::optional<Activation> activation = {});

// Computes at::linear for any weight, and leaves its gradient to autograd. It never quantises.
at::Tensor Affine(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias = {});

// Applies layers of one shape to one input. On a GPU, where launches cost more than joining the
// weights does, and in int8, where the input is then quantised once, that is a single matrix
// product.
std::vector<at::Tensor> Linears(const at::Tensor& x, const std::vector<at::Tensor>& weights,
                                const std::vector<at::Tensor>& biases);

// Computes at::embedding, for `ids` of one dimension. The row `padding` gets no gradient.
at::Tensor Embed(const at::Tensor& table, const at::Tensor& ids, int64_t padding = -1);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_OPS_LINEAR_H_
