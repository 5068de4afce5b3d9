#include "models/layers/heads.h"

#include <torch/types.h>

#include <numbers>

#include "models/ops/linear.h"

namespace lockstep {
namespace {

at::Tensor InitialWeight(int64_t inputs, int64_t outputs, LinearInit init) {
  const at::Tensor weight = at::empty({outputs, inputs});
  const double unit = 1 / std::sqrt(inputs);
  switch (init) {
    case LinearInit::kPyTorch:
      return weight.uniform_(-unit, unit);
    case LinearInit::kSmallNormal:
      return weight.normal_(0, 0.01);
    case LinearInit::kKaimingFanOut:
      return weight.normal_(0, std::sqrt(2.0 / outputs));
    case LinearInit::kTruncatedFanIn: {
      const double reach = std::erf(std::numbers::sqrt2);
      return weight.uniform_(-reach, reach).erfinv_().mul_(std::numbers::sqrt2 * unit);
    }
  }
  return {};
}

}  // namespace

LinearHead::LinearHead(int64_t inputs, int64_t outputs, LinearInit init, bool bias)
    : weight_(register_parameter("weight", InitialWeight(inputs, outputs, init))) {
  if (!bias) return;
  const double reach = init == LinearInit::kPyTorch ? 1 / std::sqrt(inputs) : 0;
  bias_ = register_parameter("bias", at::empty({outputs}).uniform_(-reach, reach));
}

at::Tensor LinearHead::forward(const at::Tensor& features) {
  return Affine(features, weight_, bias_);
}

MlpHead::MlpHead(const MlpOptions& options) : gelu_(options.gelu) {
  int number = 0;
  for (size_t i = 1; i < options.widths.size(); ++i) {
    const bool hidden = i + 1 < options.widths.size();
    linears_.push_back(register_module(
        std::to_string(number++),
        std::make_shared<LinearHead>(options.widths[i - 1], options.widths[i], options.init,
                                     hidden ? options.hidden_bias : options.output_bias)));
    if ((hidden || options.output_norm) && options.norm) {
      NormOptions norm = *options.norm;
      norm.affine = hidden || options.output_affine;
      norms_.push_back(
          register_module(std::to_string(number++), MakeNorm(options.widths[i], norm)));
    }
    ++number;  // The ReLU's.
  }
}

at::Tensor MlpHead::forward(const at::Tensor& features) {
  at::Tensor x = features;
  for (size_t i = 0; i + 1 < linears_.size(); ++i) {
    x = linears_[i]->forward(x);
    if (!norms_.empty())
      x = norms_[i]->forward(x, gelu_ ? Epilogue() : Epilogue{{}, Activation::kRelu});
    if (gelu_) {
      x = at::gelu(x);
    } else if (norms_.empty()) {
      x = x.relu_();
    }
  }
  x = linears_.back()->forward(x);
  return norms_.size() == linears_.size() ? norms_.back()->forward(x, {}) : x;
}

}  // namespace lockstep
