#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "models/vision/export/image_model.h"
#include "models/vision/families.h"
#include "models/vision/resnet.h"
#include "models/vision/resnet_names.h"
#include "models/vision/vit.h"
#include "models/vision/vit_names.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

struct Trunk {
  std::string type;
  std::string class_name;  // Its classes' names start with this.
  Value::Dict config;
  Value::Dict tensors;
};

Trunk ResNetTrunk(const Architecture& architecture, Value::Dict tensors) {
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
          std::move(tensors)};
}

Trunk VitTrunk(const Architecture& architecture, Value tensors) {
  const VitConfig config = VitConfig::Of(architecture.settings);
  const int64_t size = config.hidden_size;
  if (config.last_blocks > 1)
    throw InputError("transformers has no classifier on several blocks; export it as ONNX");
  if (!config.class_position) {
    tensors.Set(
        "pos_embed",
        Store(at::cat({at::zeros({1, 1, size}), Restore(tensors.At("pos_embed").AsTensor())}, 1)));
  }
  Value::Dict settings = {{"hidden_size", size},
                          {"num_hidden_layers", config.depth},
                          {"num_attention_heads", config.heads},
                          {"image_size", architecture.input.image_size},
                          {"patch_size", config.patch_size},
                          {"qkv_bias", config.qkv_bias},
                          {"layer_norm_eps", config.norm_epsilon}};
  if (!config.layer_scale && config.registers == 0 && !config.swiglu && !config.pools_patches) {
    settings.emplace_back("intermediate_size", config.intermediate_size);
    return {"vit", "ViT", settings,
            TransformersVitTensors(tensors.AsDict(), /*dinov2=*/false, /*swiglu=*/false)};
  }
  const int64_t ratio = config.intermediate_size * (config.swiglu ? 3 : 2) / (2 * size);
  if (config.intermediate_size !=
      (config.swiglu ? (ratio * size * 2 / 3 + 7) / 8 * 8 : ratio * size)) {
    throw InputError("transformers' DINOv2 has no MLP of ", config.intermediate_size,
                     " for a width of ", size, "; export it with --format=timm, or as ONNX");
  }
  for (int64_t block = 0; block < config.depth && !config.layer_scale; ++block) {
    for (const int branch : {1, 2})
      tensors.Set(absl::StrCat("blocks.", block, ".ls", branch, ".gamma"), Store(at::ones({size})));
  }
  tensors.Set("embeddings.mask_token", Store(at::zeros({1, size})));
  settings.insert(settings.end(), {{"mlp_ratio", ratio}, {"use_swiglu_ffn", config.swiglu}});
  if (config.registers > 0) settings.emplace_back("num_register_tokens", config.registers);
  return {config.registers > 0 ? "dinov2_with_registers" : "dinov2",
          config.registers > 0 ? "Dinov2WithRegisters" : "Dinov2", settings,
          TransformersVitTensors(tensors.AsDict(), /*dinov2=*/true, config.swiglu)};
}

}  // namespace

ImageModel::Folder ImageModel::ForTransformers() const {
  const bool is_vit = architecture.family == &VitFamily();
  const Trunk trunk = is_vit ? VitTrunk(architecture, tensors) : ResNetTrunk(architecture, tensors);
  Folder folder{
      trunk.tensors,
      {{"model_type", trunk.type},
       {"architectures",
        Value::List{trunk.class_name + (classes.empty() ? "Model" : "ForImageClassification")}}},
      architecture.input.ToTransformers()};
  folder.config.insert(folder.config.end(), trunk.config.begin(), trunk.config.end());
  if (classes.empty()) return folder;

  for (auto& [name, tensor] : folder.tensors) name = trunk.type + "." + name.AsString();
  const Value head = classifier;
  at::Tensor weight = Restore(head.At("weight").AsTensor());
  // DINOv2's classifier there also reads the patches' mean, which then gets no weight.
  if (trunk.type.starts_with("dinov2") && !VitConfig::Of(architecture.settings).pools_patches)
    weight = at::cat({weight, at::zeros_like(weight)}, 1);
  const std::string path = is_vit ? "classifier." : "classifier.1.";
  folder.tensors.insert(folder.tensors.end(),
                        {{path + "weight", Store(weight)}, {path + "bias", head.At("bias")}});
  Value::Dict by_id, by_name;
  for (const std::string& name : classes) {
    by_id.emplace_back(std::to_string(by_name.size()), name);
    by_name.emplace_back(name, std::ssize(by_name));
  }
  folder.config.insert(folder.config.end(), {{"id2label", by_id}, {"label2id", by_name}});
  return folder;
}

}  // namespace lockstep
