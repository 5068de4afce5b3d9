#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/vision/export/image_model.h"
#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

// Returns timm's name for the network, and the arguments that make it this one.
std::pair<std::string, Value::Dict> DescribeVit(const Architecture& architecture, Value& tensors) {
  const VitConfig config = VitConfig::Of(architecture.settings);
  if (config.last_blocks > 1)
    throw InputError("timm has no classifier on several blocks; export it as ONNX");
  if (config.pools_patches)
    throw InputError(
        "timm has no classifier on the class token and the patches' mean; use "
        "--format=transformers or ONNX");
  if (config.norm_epsilon != 1e-6) {
    LogWarning(absl::StrCat("timm's LayerNorm has an epsilon of 1e-6, and this model's ",
                            config.norm_epsilon, ", so its outputs will differ slightly"));
  }
  // With registers, timm keeps the class token's position in that token.
  if (config.registers > 0 && config.class_position) {
    const at::Tensor table = Restore(tensors.At("pos_embed").AsTensor());
    tensors.Set("cls_token",
                Store(Restore(tensors.At("cls_token").AsTensor()) + table.slice(1, 0, 1)));
    tensors.Set("pos_embed", Store(table.slice(1, 1)));
  }
  // timm rounds the product down.
  const int64_t expanded = config.intermediate_size * (config.swiglu ? 2 : 1);
  const double ratio =
      (expanded + (expanded % config.hidden_size == 0 ? 0 : 0.5)) / config.hidden_size;
  Value::Dict arguments = {{"img_size", architecture.input.image_size},
                           {"patch_size", config.patch_size},
                           {"embed_dim", config.hidden_size},
                           {"depth", config.depth},
                           {"num_heads", config.heads},
                           {"mlp_ratio", ratio},
                           {"qkv_bias", config.qkv_bias},
                           {"init_values", config.layer_scale ? 1e-5 : 0.0},
                           {"reg_tokens", config.registers},
                           {"no_embed_class", config.registers > 0 || !config.class_position}};
  const bool is_timms = architecture.name.find("_patch") != std::string::npos;
  return {config.swiglu ? "vit_giant_patch14_dinov2"
          : is_timms    ? architecture.name
                        : "vit_base_patch16_224",
          arguments};
}

}  // namespace

ImageModel::Folder ImageModel::ForTimm() const {
  const bool is_vit = architecture.family == &VitFamily();
  const std::string& head = architecture.family->head;
  Value state = tensors;
  std::string name = architecture.name;
  Value::Dict arguments;
  if (is_vit) {
    std::tie(name, arguments) = DescribeVit(architecture, state);
  } else if (name == "resnet" || name.ends_with("_cifar") || name.ends_with("w2x")) {
    throw InputError("timm has no network like this ", name, "; export it as ONNX");
  }
  for (const auto& [key, value] : classifier) state.Set(head + "." + key.AsString(), value);
  Value::Dict input = architecture.input.ToTimm();
  input.insert(input.end(), {{"fixed_input_size", is_vit},
                             {"num_classes", std::ssize(classes)},
                             {"first_conv", is_vit ? "patch_embed.proj" : "conv1"},
                             {"classifier", head}});
  Value::Dict config = {{"architecture", name},
                        {"num_classes", std::ssize(classes)},
                        {"num_features", architecture.feature_dim},
                        {"pretrained_cfg", input}};
  if (is_vit) config.emplace_back("model_args", arguments);
  if (!classes.empty())
    config.emplace_back("label_names", Value::List(classes.begin(), classes.end()));
  return {state.AsDict(), config};
}

}  // namespace lockstep
