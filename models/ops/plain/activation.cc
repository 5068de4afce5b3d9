#include "models/ops/plain/activation.h"

namespace lockstep {

at::Tensor ActivateByAten(Activation activation, const at::Tensor& x) {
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
    case Activation::kHardSwish:
      return at::hardswish(x);
  }
  return {};
}

}  // namespace lockstep
