#include "models/vision/export/onnx_int8.h"

#include <array>

#include "models/ops/convolution.h"

namespace lockstep {
namespace {

std::map<const void*, std::string> NamesByData(const Backbone& backbone) {
  std::map<const void*, std::string> names;
  for (const auto& item : backbone.named_parameters())
    names[item.value().const_data_ptr()] = item.key();
  return names;
}

at::Tensor Normed(const FixedUnit& unit, const at::Tensor& x, const at::Tensor& weight) {
  return BatchNorm(Convolve(x, weight, unit.stride, x.size(1) / weight.size(1)), unit.norm,
                   /*training=*/false, 1, {});
}

at::Tensor Rounded(const at::Tensor& x, ByteRange range) {
  return (x / range.scale).round_().clamp_(-range.zero, 255 - range.zero).mul_(range.scale);
}

}  // namespace

QuantizedWeight QuantizeFilters(const at::Tensor& weight) {
  const at::Tensor channels_last =
      weight.permute({0, 2, 3, 1});  // Runtimes multiply in this order.
  const auto [values, scales] = QuantizeWeight(channels_last.flatten(1));
  return {values.view(channels_last.sizes()).permute({0, 3, 1, 2}), scales};
}

Calibration::Calibration(const Backbone& backbone, PackedWeights& packed) {
  packed.convolve = [this, names = NamesByData(backbone)](
                        const at::Tensor& x, const FixedUnit& unit, const Epilogue& epilogue) {
    const at::Tensor normed = Normed(unit, x, unit.weight);
    at::Tensor output = epilogue(normed.clone());
    std::vector<at::Tensor> parts;
    for (const at::Tensor& each : {x, normed, output})
      parts.push_back(at::stack({-each.amin(), each.amax()}));

    const std::lock_guard lock(mutex_);
    at::Tensor& extremes = extremes_[names.at(unit.weight.const_data_ptr())];
    extremes =
        extremes.defined() ? extremes.maximum(at::stack(parts)) : at::stack(parts).clamp_min(0);
    return output;
  };
}

OnnxInt8 Calibration::Result() const {
  OnnxInt8 int8;
  for (const auto& [name, extremes] : extremes_) {
    const auto range = [&](int row) {
      std::array values = {-extremes[row][0].item<float>(), extremes[row][1].item<float>()};
      return RangeOf({values.data()}, std::ssize(values));
    };
    int8.ranges[name] = {range(0), range(1), range(2)};
  }
  return int8;
}

void SimulateOnnxInt8(const Backbone& backbone, const OnnxInt8& int8, PackedWeights& packed) {
  std::map<const void*, at::Tensor> weights;
  for (const at::Tensor& weight : backbone.parameters()) {
    if (weight.dim() != 4 || !int8.Quantizes(weight)) continue;
    const auto [values, scales] = QuantizeFilters(weight);
    weights[weight.const_data_ptr()] = values * scales.view({-1, 1, 1, 1});
  }

  packed.convolve = [int8, weights, names = NamesByData(backbone)](
                        const at::Tensor& x, const FixedUnit& unit, const Epilogue& epilogue) {
    const void* const key = unit.weight.const_data_ptr();
    const at::Tensor& weight = weights.contains(key) ? weights.at(key) : unit.weight;
    if (int8.ranges.empty()) return epilogue(Normed(unit, x, weight));

    // Only the pixels are not yet rounded, as the output of another unit.
    const UnitRanges& ranges = int8.ranges.at(names.at(key));
    const at::Tensor normed = Normed(unit, x.size(1) == 3 ? Rounded(x, ranges.input) : x, weight);
    return Rounded(epilogue(epilogue.residual.defined() ? Rounded(normed, ranges.normed) : normed),
                   ranges.output);
  };
}

}  // namespace lockstep
