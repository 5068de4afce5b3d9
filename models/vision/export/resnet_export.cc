#include <torch/types.h>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "models/vision/export/family_export.h"
#include "models/vision/export/onnx_convolutions.h"
#include "models/vision/families.h"
#include "models/vision/resnet.h"
#include "models/vision/resnet_names.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

TimmNetwork ForTimm(const Architecture& architecture, Value tensors) {
  const std::string& name = architecture.name;
  if (name == "resnet" || name.ends_with("_cifar") || name.ends_with("w2x"))
    throw InputError("timm has no network like this ", name, "; export it as ONNX");
  return {name, {}, "conv1", /*has_fixed_size=*/false, std::move(tensors)};
}

TransformersNetwork ForTransformers(const Architecture& architecture, Value::Dict tensors) {
  const ResNetConfig config = ResNetConfig::Of(architecture.settings);
  if (config.groups != 1 || config.width_per_group != 64 || config.small_stem) {
    throw InputError("transformers has no network like this ", architecture.name, "; export it ",
                     config.small_stem ? "" : "with --format=timm, or ", "as ONNX");
  }
  Value::List sizes;
  for (size_t stage = 0; stage < config.depths.size(); ++stage)
    sizes.emplace_back((config.width << stage) * config.expansion());
  for (auto& [name, tensor] : tensors) name = TransformersResNetName(name.AsString());
  return {"resnet",
          "ResNet",
          {{"embedding_size", config.width},
           {"hidden_sizes", sizes},
           {"depths", architecture.settings.At("depths")},
           {"layer_type", config.bottleneck ? "bottleneck" : "basic"}},
          std::move(tensors),
          "classifier.1."};
}

class OnnxResNet final : public OnnxImageLayers {
 public:
  using OnnxImageLayers::OnnxImageLayers;

  Name Features(const Architecture& architecture) {
    const ResNetConfig config = ResNetConfig::Of(architecture.settings);
    Name x =
        Convolve(kOnnxInput, {"conv1", "bn1", config.small_stem ? 1 : 2, 1, Activation::kRelu});
    if (!config.small_stem)
      x = graph_.Node("MaxPool", {x},
                      {{"kernel_shape", Integers{3, 3}},
                       {"strides", Integers{2, 2}},
                       {"pads", Integers(4, 1)}});
    for (size_t stage = 0; stage < config.depths.size(); ++stage) {
      for (int i = 0; i < config.depths[stage]; ++i) {
        const std::string block = absl::StrCat("layer", stage + 1, ".", i, ".");
        const int64_t stride = stage > 0 && i == 0 ? 2 : 1;
        const Name identity =
            Has(block + "downsample.0.weight")
                ? Convolve(x, {block + "downsample.0", block + "downsample.1", stride})
                : x;
        const int units = config.bottleneck ? 3 : 2;
        for (int unit = 1; unit <= units; ++unit) {
          const bool is_strided = unit == units - 1;
          x = Convolve(x, {absl::StrCat(block, "conv", unit), absl::StrCat(block, "bn", unit),
                           is_strided ? stride : 1, is_strided ? config.groups : 1,
                           Activation::kRelu, unit == units ? identity : ""});
        }
      }
    }
    return graph_.Node("Flatten", {graph_.Node("GlobalAveragePool", {x})});
  }
};

}  // namespace

FamilyExport ResNetExport() {
  return {&ResNetFamily(),       nullptr, ForTimm, ForTransformers, OnnxFeatures<OnnxResNet>,
          /*is_calibrated=*/true};
}

}  // namespace lockstep
