#include "models/vision/export/onnx_convolutions.h"

#include "models/weights/state_dict.h"

namespace lockstep {

using Name = OnnxLayers::Name;

Name OnnxImageLayers::InBytes(const Name& x, ByteRange range) {
  const Name scale = Scalar(range.scale), zero = Constant(at::scalar_tensor(range.zero, at::kByte));
  return graph_.Node("DequantizeLinear",
                     {graph_.Node("QuantizeLinear", {x, scale, zero}), scale, zero});
}

Name OnnxImageLayers::Convolve(Name x, const Unit& unit) {
  const std::string name = unit.convolution + ".weight";
  const at::Tensor factors =
      Tensor(unit.norm + ".weight") * (Tensor(unit.norm + ".running_var") + unit.epsilon).rsqrt();
  const at::Tensor bias =
      Tensor(unit.norm + ".bias") - Tensor(unit.norm + ".running_mean") * factors;
  const at::Tensor weight = Tensor(name) * factors.view({-1, 1, 1, 1});
  const UnitRanges* const ranges = convolutions_ != nullptr && !convolutions_->ranges.empty()
                                       ? &convolutions_->ranges.at(name)
                                       : nullptr;

  Name filters;
  if (convolutions_ == nullptr || !convolutions_->Quantizes(weight)) {
    filters = graph_.Weights(name, Store(weight));
  } else if (const auto [values, scales] = QuantizeFilters(weight); ranges == nullptr) {
    // Runtimes compute this product as they load the model.
    filters = Mul(graph_.Cast(graph_.Weights(name, Store(values)), "float32"),
                  Constant(scales.view({-1, 1, 1, 1})));
  } else {
    filters = graph_.Node("DequantizeLinear",
                          {graph_.Weights(name, Store(values)), Constant(scales),
                           Constant(at::zeros_like(scales, at::kChar))},
                          {{"axis", int64_t{0}}});
  }

  Integers pads(4, weight.size(2) / 2);
  if (unit.tensorflow_input && unit.stride == 2) {
    pads[0] -= 1 - unit.tensorflow_input->height % 2;
    pads[1] -= 1 - unit.tensorflow_input->width % 2;
  }
  if (ranges != nullptr && x == kOnnxInput) x = InBytes(x, ranges->input);
  Name y =
      graph_.Node("Conv", {x, filters, graph_.Weights(unit.convolution + ".bias", Store(bias))},
                  {{"strides", Integers(2, unit.stride)}, {"pads", pads}, {"group", unit.groups}});
  if (!unit.residual.empty())
    y = Add(ranges != nullptr ? InBytes(y, ranges->normed) : y, unit.residual);
  if (unit.activation) y = Activate(*unit.activation, y);
  return ranges != nullptr ? InBytes(y, ranges->output) : y;
}

Name OnnxImageLayers::Patches(const Name& x, const std::string& layer) {
  const int64_t side = tensors_.At(layer + ".weight").AsTensor().sizes().back();
  return graph_.Node("Conv", {x, Weights(layer + ".weight"), Weights(layer + ".bias")},
                     {{"strides", Integers(2, side)}});
}

}  // namespace lockstep
