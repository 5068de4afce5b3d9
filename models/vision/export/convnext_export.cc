#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "distributed/base/log.h"
#include "models/vision/convnext.h"
#include "models/vision/export/family_export.h"
#include "models/vision/export/onnx_convolutions.h"
#include "models/vision/families.h"

namespace lockstep {
namespace {

TimmNetwork ConvNextForTimm(const Architecture& architecture, Value tensors) {
  const Value& settings = architecture.settings;
  const ConvNextConfig config = ConvNextConfig::Of(settings);
  if (config.last_norm_epsilon != ConvNextConfig::kNormEpsilon) {
    LogWarning(absl::StrCat("timm's last LayerNorm has an epsilon of 1e-6, and this model's ",
                            config.last_norm_epsilon, ", so its outputs will differ slightly"));
  }
  if (absl::StrContains(architecture.name, "_"))
    return {architecture.name, {}, "stem.0", /*has_fixed_size=*/false, std::move(tensors)};
  return {architecture.name + "_tiny",
          {{"depths", settings.At("depths")},
           {"dims", settings.At("widths")},
           {"conv_mlp", config.conv_mlp}},
          "stem.0",
          /*has_fixed_size=*/false,
          std::move(tensors)};
}

// Between the convolutions, the maps are [batch, height, width, channels].
class OnnxConvNext final : public OnnxImageLayers {
 public:
  using OnnxImageLayers::OnnxImageLayers;

  Name Features(const Architecture& architecture) {
    const ConvNextConfig config = ConvNextConfig::Of(architecture.settings);
    Size size = architecture.input.image_size;
    Name x = Norm(Permute(Patches(kOnnxInput, "stem.0"), {0, 2, 3, 1}), "stem.1");
    for (size_t stage = 0; stage < config.depths.size(); ++stage) {
      const std::string path = absl::StrCat("stages.", stage, ".");
      const int step = stage == 0 ? ConvNextConfig::kStemPatch : 2;
      size = {size.width / step, size.height / step};
      if (stage > 0) {
        const Name squares =
            Reshape(Norm(x, path + "downsample.0"), {0, size.height, 2, size.width, 2, -1});
        x = Linear(Reshape(Permute(squares, {0, 1, 3, 5, 2, 4}), {0, 0, 0, -1}),
                   path + "downsample.1");
      }
      for (int64_t i = 0; i < config.depths[stage]; ++i)
        x = Add(x, Branch(x, absl::StrCat(path, "blocks.", i, "."), config.widths[stage],
                          config.is_v2));
    }
    return LayerNorm(Reduce("ReduceMean", x, {1, 2}), "head.norm", config.last_norm_epsilon);
  }

 private:
  Name Norm(const Name& x, const std::string& layer) {
    return LayerNorm(x, layer, ConvNextConfig::kNormEpsilon);
  }

  Name Branch(const Name& x, const std::string& block, int64_t channels, bool is_v2) {
    const Name mixed = graph_.Node("Conv",
                                   {Permute(x, {0, 3, 1, 2}), Weights(block + "conv_dw.weight"),
                                    Weights(block + "conv_dw.bias")},
                                   {{"pads", Integers(4, 3)}, {"group", channels}});
    const Name inner =
        Activate(Activation::kGelu,
                 Linear(Norm(Permute(mixed, {0, 2, 3, 1}), block + "norm"), block + "mlp.fc1"));
    if (!is_v2) return Mul(Linear(inner, block + "mlp.fc2"), Weights(block + "gamma"));

    const Name lengths = Reduce("ReduceL2", inner, {1, 2}, /*keeps=*/true);
    const Name shares = graph_.Node(
        "Div", {lengths, Add(Reduce("ReduceMean", lengths, {3}, /*keeps=*/true), Scalar(1e-6))});
    const Name factors = Add(Mul(shares, Weights(block + "mlp.grn.weight")), Scalar(1));
    return Linear(Add(Mul(inner, factors), Weights(block + "mlp.grn.bias")), block + "mlp.fc2");
  }
};

}  // namespace

FamilyExport ConvNextExport() {
  return {&ConvNextFamily(), nullptr, ConvNextForTimm, nullptr, OnnxFeatures<OnnxConvNext>};
}

}  // namespace lockstep
