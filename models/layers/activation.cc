#include "models/layers/activation.h"

#include <torch/types.h>

namespace lockstep {

at::Tensor Activate(Activation activation, const at::Tensor& x) {
  switch (activation) {
    case Activation::kGelu:
      return at::gelu(x);
    case Activation::kTanhGelu:
      return at::gelu(x, "tanh");
    case Activation::kRelu:
      return x.relu();
    case Activation::kTanh:
      return x.tanh();
    case Activation::kSilu:
      return at::silu(x);
  }
  return {};
}

at::Tensor Activate(Activation activation, const at::Tensor& x, const at::Tensor& bias,
                    bool gated) {
  const at::Tensor biased = bias.defined() ? x + bias : x;
  if (!gated) return Activate(activation, biased);
  const std::vector<at::Tensor> halves = biased.chunk(2, 1);
  return Activate(activation, halves[0]) * halves[1];
}

}  // namespace lockstep
