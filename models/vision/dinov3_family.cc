// DINOv3 (https://arxiv.org/abs/2508.10104): a ViT with registers, and rotary positions in place of
// a table. Its tensors have timm's names. The layouts of its authors and of transformers are read
// too.

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <tuple>

#include "distributed/base/input_error.h"
#include "models/vision/config_checks.h"
#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "models/vision/vit_names.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

constexpr double kTheta = 100;

VitConfig UsualConfig(int64_t size, int64_t depth, int64_t heads) {
  return {.hidden_size = size,
          .depth = depth,
          .heads = heads,
          .intermediate_size = 4 * size,
          .grid = 16,
          .registers = 4,
          .class_position = false,
          .qkv_bias = false,
          .layer_scale = true,
          .norm_epsilon = 1e-5,
          .pooling = VitPooling::kNormedPatchMean,
          .rope_theta = kTheta};
}

Architecture Named(const std::string& name, const VitConfig& config, const BackboneFamily* family) {
  Architecture architecture = VitArchitecture(name, config, family);
  architecture.input.crop_fraction = 1;
  return architecture;
}

std::vector<Architecture> Architectures(const BackboneFamily* family) {
  std::vector<Architecture> all;
  for (auto [size, config] : {std::pair<std::string, VitConfig>("small", UsualConfig(384, 12, 6)),
                              {"small_plus", UsualConfig(384, 12, 6)},
                              {"base", UsualConfig(768, 12, 12)},
                              {"large", UsualConfig(1024, 24, 16)},
                              {"huge_plus", UsualConfig(1280, 32, 20)}}) {
    config.swiglu = size.ends_with("plus");
    for (const bool has_bias : {false, true}) {
      config.qkv_bias = has_bias;
      all.push_back(Named(absl::StrCat("vit_", size, "_patch16_dinov3", has_bias ? "_qkvb" : ""),
                          config, family));
    }
  }
  return all;
}

auto SizesOf(const VitConfig& c) {
  return std::tuple(c.hidden_size, c.depth, c.intermediate_size, c.patch_size, c.swiglu,
                    c.qkv_bias);
}

// It takes timm's name for a network of these sizes, if there is one.
Architecture Describe(const Value& settings) {
  const VitConfig config = VitConfig::Of(settings);
  if (!(config.rope_theta > 0)) throw InputError("its rope_theta is ", config.rope_theta);
  const std::vector<Architecture>& all = Dinov3Family().architectures;
  const auto known = std::ranges::find(all, SizesOf(config), [](const Architecture& each) {
    return SizesOf(VitConfig::Of(each.settings));
  });
  return Named(known == all.end() ? "dinov3" : known->name, config, &Dinov3Family());
}

VitConfig ReadTimmConfig(const Value& json, VitConfig config) {
  RequireModelArguments(json, {"patch_size", "embed_dim", "depth", "num_heads", "mlp_ratio",
                               "img_size", "num_reg_tokens", "rope_temperature", "global_pool"});
  const Value arguments = json.Or("model_args", Value::Dict());
  const Value pool = arguments.Or("global_pool", json.Or("global_pool", "avg"));
  if (TextOf(pool) == "token") {
    config.pooling = VitPooling::kClassToken;
  } else {
    RequireSetting(Value::Dict{{"global_pool", pool}}, "global_pool", "avg");
  }
  config.hidden_size = ConfigSize(arguments, "embed_dim", config.hidden_size);
  config.depth = ConfigSize(arguments, "depth", config.depth);
  config.heads = ConfigSize(arguments, "num_heads", config.heads);
  config.patch_size = ConfigSize(arguments, "patch_size", config.patch_size);
  config.registers = ConfigSize(arguments, "num_reg_tokens", config.registers);
  config.rope_theta = arguments.Or("rope_temperature", kTheta).AsNumber();
  const auto inner = static_cast<int64_t>(
      std::clamp(arguments.Or("mlp_ratio", 4).AsNumber(), 0.0, 1e3) * config.hidden_size);
  config.intermediate_size = config.swiglu ? (inner + 7) / 8 * 8 : inner;
  return config;
}

VitConfig ReadTransformersConfig(const Value& json) {
  VitConfig config =
      UsualConfig(ConfigSize(json, "hidden_size", 384), ConfigSize(json, "num_hidden_layers", 12),
                  ConfigSize(json, "num_attention_heads", 6));
  config.intermediate_size = ConfigSize(json, "intermediate_size", 1536);
  config.patch_size = ConfigSize(json, "patch_size", 16);
  config.set_table(config.PatchesOf(ImageSizeIn(json, "image_size", 224)));
  config.registers = ConfigSize(json, "num_register_tokens", 0);
  config.qkv_bias = json.Or("query_bias", true).AsBool();
  config.swiglu = json.Or("use_gated_mlp", false).AsBool();
  config.norm_epsilon = json.Or("layer_norm_eps", 1e-5).AsNumber();
  config.pooling = VitPooling::kClassToken;
  config.rope_theta = json.Or("rope_theta", kTheta).AsNumber();

  RequireSetting(json, "num_channels", 3);
  RequireSetting(Value::Dict{{"hidden_act", json.Or("hidden_act", "gelu")}}, "hidden_act",
                 config.swiglu ? "silu" : "gelu");
  RequireSetting(json, "value_bias", config.qkv_bias);
  RequireSetting(json, "key_bias", false);
  for (const char* key : {"proj_bias", "mlp_bias"}) RequireSetting(json, key, true);
  return config;
}

std::optional<Architecture> ReadConfig(const Value& json) {
  const std::vector<Architecture>& all = Dinov3Family().architectures;
  const auto named =
      std::ranges::find(all, json.Or("architecture", "").AsString(), &Architecture::name);
  if (named != all.end())
    return Describe(ReadTimmConfig(json, VitConfig::Of(named->settings)).Settings());
  if (json.Or("model_type", "").AsString() != "dinov3_vit") return std::nullopt;
  return Describe(ReadTransformersConfig(json).Settings());
}

VitConfig ShapeOf(const Value& tensors) {
  const VitConfig sizes = VitSizesOf(tensors);
  VitConfig config =
      UsualConfig(sizes.hidden_size, sizes.depth, std::max<int64_t>(1, sizes.hidden_size / 64));
  config.intermediate_size = sizes.intermediate_size;
  config.patch_size = sizes.patch_size;
  config.registers = sizes.registers;
  config.qkv_bias = tensors.Find("blocks.0.attn.q_bias") != nullptr;
  config.swiglu = tensors.Find("blocks.0.mlp.fc1_g.weight") != nullptr;
  return config;
}

// The authors' files have one bias for all three projections, and a mask that zeroes the keys'
// part.
void SplitBiases(Value::Dict& state, const std::string& prefix) {
  for (const auto& [key, value] : WithoutPrefix(state, prefix)) {
    if (!key.AsString().ends_with(".attn.qkv.bias")) continue;
    const std::vector<at::Tensor> parts = Restore(value.AsTensor()).flatten().tensor_split(3);
    for (const auto& [name, part] : {std::pair("q_bias", 0), {"v_bias", 2}})
      state.emplace_back(prefix + absl::StrReplaceAll(key.AsString(), {{"qkv.bias", name}}),
                         Store(parts[part]));
  }
  std::erase_if(state, [&](const auto& entry) {
    const std::string& name = entry.first.AsString();
    return name.starts_with(prefix) &&
           (absl::StrContains(name, ".attn.qkv.bias") || name == prefix + "rope_embed.periods");
  });
}

void Rename(Value::Dict& state) {
  for (const std::string& prefix : PrefixesOf(state, "storage_tokens")) {
    SplitBiases(state, prefix);
    RenameUnder(state, prefix,
                {{"storage_tokens", "reg_token"},
                 {".ls1.gamma", ".gamma_1"},
                 {".ls2.gamma", ".gamma_2"},
                 {".mlp.w1.", ".mlp.fc1_g."},
                 {".mlp.w2.", ".mlp.fc1_x."},
                 {".mlp.w3.", ".mlp.fc2."}});
  }

  const std::vector<std::string> with_patches =
      PrefixesOf(state, "embeddings.patch_embeddings.weight");
  for (const std::string& prefix : PrefixesOf(state, "embeddings.register_tokens")) {
    if (std::ranges::count(with_patches, prefix) == 0) continue;
    const bool is_gated = !PrefixesOf(state, "mlp.gate_proj.weight").empty();
    RenameUnder(state, prefix,
                {{"embeddings.cls_token", "cls_token"},
                 {"embeddings.register_tokens", "reg_token"},
                 {"embeddings.patch_embeddings", "patch_embed.proj"},
                 {"model.layer.", "blocks."},
                 {"layer.", "blocks."},
                 {".attention.q_proj.bias", ".attn.q_bias"},
                 {".attention.v_proj.bias", ".attn.v_bias"},
                 {".attention.q_proj", ".attn.q"},
                 {".attention.k_proj", ".attn.k"},
                 {".attention.v_proj", ".attn.v"},
                 {".attention.o_proj", ".attn.proj"},
                 {".layer_scale1.lambda1", ".gamma_1"},
                 {".layer_scale2.lambda1", ".gamma_2"},
                 {".mlp.gate_proj", ".mlp.fc1_g"},
                 {".mlp.up_proj", is_gated ? ".mlp.fc1_x" : ".mlp.fc1"},
                 {".mlp.down_proj", ".mlp.fc2"}});
    JoinProjections(state);
  }
}

}  // namespace

const BackboneFamily& Dinov3Family() {
  static const BackboneFamily kFamily = [] {
    BackboneFamily family = VitFamily();
    family.name = "DINOv3";
    family.architectures = Architectures(&kFamily);
    family.landmark = "reg_token";
    family.lacks = "pos_embed";
    family.assumed =
        "heads of 64 channels unless --num_heads says otherwise, the patches' mean as the "
        "features, as in timm";
    family.rename = Rename;
    family.matches = [](const Architecture& architecture, const Value& tensors) {
      return SizesOf(VitConfig::Of(architecture.settings)) == SizesOf(ShapeOf(tensors));
    };
    family.detect = [](const Value& tensors, const Architecture* /*named*/) {
      return Describe(ShapeOf(tensors).Settings());
    };
    family.describe = Describe;
    family.read_config = ReadConfig;
    return family;
  }();
  return kFamily;
}

}  // namespace lockstep
