#include "models/vision/efficientnet.h"
#include "models/vision/export/family_export.h"
#include "models/vision/export/onnx_convolutions.h"
#include "models/vision/families.h"

namespace lockstep {
namespace {

class OnnxEfficientNet final : public OnnxImageLayers {
 public:
  using OnnxImageLayers::OnnxImageLayers;

  Name Features(const Architecture& architecture) {
    const EfficientNetPlan plan(architecture.settings);
    Size size = architecture.input.image_size;
    const auto apply = [&](const Name& x, const EfficientNetPlan::Unit& unit,
                           const Name& residual = "") {
      const auto& [parent, convolution, norm, shape, activation] = unit;
      const Size input = size;
      if (shape.stride == 2) size = {(size.width + 1) / 2, (size.height + 1) / 2};
      return Convolve(
          x, {parent + convolution, parent + norm, shape.stride, shape.groups, activation, residual,
              plan.norm_epsilon(), shape.pads_as_tensorflow ? std::optional(input) : std::nullopt});
    };

    Name x = apply(kOnnxInput, plan.stem);
    for (const EfficientNetPlan::Block& block : plan.blocks) {
      const Name input = x;
      for (size_t i = 0; i + 1 < block.units.size(); ++i) x = apply(x, block.units[i]);
      if (block.gate > 0) x = Mul(x, GateFactors(x, block.path + "se.", plan.is_mobilenet));
      x = apply(x, block.units.back(), block.has_skip ? input : "");
    }
    x = Mean(apply(x, plan.last));
    return plan.is_mobilenet ? Activate(Activation::kHardSwish, Linear(x, "conv_head")) : x;
  }

 private:
  Name Mean(const Name& x) {
    return graph_.Node("Flatten", {graph_.Node("GlobalAveragePool", {x})});
  }

  Name GateFactors(const Name& x, const std::string& gate, bool is_hard) {
    const Name reduced = Activate(is_hard ? Activation::kRelu : Activation::kSilu,
                                  Linear(Mean(x), gate + "conv_reduce"));
    const Name logits = Reshape(Linear(reduced, gate + "conv_expand"), {0, 0, 1, 1});
    return is_hard ? graph_.Node("HardSigmoid", {logits}, {{"alpha", 1.F / 6}})
                   : graph_.Node("Sigmoid", {logits});
  }
};

TimmNetwork EfficientNetForTimm(const Architecture& architecture, Value tensors) {
  return {architecture.name, {}, "conv_stem", /*has_fixed_size=*/false, std::move(tensors)};
}

}  // namespace

FamilyExport EfficientNetExport() {
  return {&EfficientNetFamily(), nullptr, EfficientNetForTimm, nullptr,
          OnnxFeatures<OnnxEfficientNet>};
}

}  // namespace lockstep
