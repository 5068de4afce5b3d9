#include "models/layers/conv_unit.h"

#include <torch/types.h>

#include <cmath>

#include "models/layers/dense.h"
#include "models/ops/convolution.h"
#include "models/ops/fixed_unit.h"

namespace lockstep {

ConvUnit::ConvUnit(torch::nn::Module& parent, const std::string& conv_name,
                   const std::string& norm_name, Shape shape, const NormOptions& norm)
    : shape_(shape) {
  // As in torchvision and timm, only a depthwise filter's fan-out is that of its own group.
  const int64_t outputs = shape.groups == shape.out ? 1 : shape.out;
  const at::Tensor weight =
      at::empty({shape.out, shape.kernel, shape.kernel, shape.in / shape.groups})
          .normal_(0, std::sqrt(2.0 / (outputs * shape.kernel * shape.kernel)));
  weight_ = Submodule(parent, conv_name)
                .register_parameter("weight", weight.permute({0, 3, 1, 2}).detach());
  norm_ = parent.register_module(norm_name, MakeNorm(shape.out, norm));
}

at::Tensor ConvUnit::operator()(const at::Tensor& x, const Epilogue& epilogue) const {
  if (shape_.pads_as_tensorflow && shape_.stride == 2) {
    // With one more pixel before an even side, TensorFlow's windows are those from the second on.
    const int64_t top = 1 - x.size(2) % 2, left = 1 - x.size(3) % 2;
    const at::Tensor y = Convolved(at::constant_pad_nd(x, {left, 0, top, 0}));
    return norm_->forward(y.slice(2, top).slice(3, left).contiguous(y.suggest_memory_format()),
                          epilogue);
  }
  if (const BatchNormState* fixed = norm_->FixedState()) {
    if (auto y = ConvolvePacked(x, {weight_, shape_.stride, *fixed}, epilogue))
      return *std::move(y);
  }
  return norm_->forward(Convolved(x), epilogue);
}

at::Tensor ConvUnit::Convolved(const at::Tensor& x) const {
  // A convolution's output is channels-last if its input or its weight is.
  const auto laid_out = [&](const at::Tensor& tensor) {
    if (norm_->TakesChannelsLast(x.device())) return tensor;
    return tensor.to(tensor.options(), false, false, at::MemoryFormat::Contiguous);
  };
  return Convolve(laid_out(x), laid_out(weight_), shape_.stride, shape_.groups);
}

}  // namespace lockstep
