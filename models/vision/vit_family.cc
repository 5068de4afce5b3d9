#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/vision/config_checks.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "models/vision/vit.h"
#include "models/vision/vit_names.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

using Named = std::pair<std::string, VitConfig>;

int64_t SwigluSize(int64_t plain_size) { return (plain_size * 2 / 3 + 7) / 8 * 8; }

std::vector<Named> MakeConfigs() {
  const auto sized = [](int64_t size, int64_t depth, int64_t heads) {
    return VitConfig{size, depth, heads, 4 * size};
  };
  const Named tiny{"tiny", sized(192, 12, 3)}, small{"small", sized(384, 12, 6)},
      base{"base", sized(768, 12, 12)}, large{"large", sized(1024, 24, 16)};
  std::vector<Named> all;
  for (auto [size, config] : {tiny, small, base, large}) {
    for (const auto& [patch, side] :
         {std::pair(16, 224), {16, 384}, {32, 224}, {32, 384}, {8, 224}}) {
      if ((size == "tiny" && patch != 16) || (size == "large" && patch == 8)) continue;
      config.patch_size = patch;
      config.grid = side / patch;
      all.emplace_back(absl::StrCat("vit_", size, "_patch", patch, "_", side), config);
    }
  }
  for (const auto& [size, plain] : {tiny, small, base, large}) {
    for (const int side : {224, 384}) {
      const std::string rest = absl::StrCat("patch16_", side);
      VitConfig config = plain;
      config.grid = side / 16;
      VitConfig third = config, distilled = config;
      third.layer_scale = true;
      third.class_position = false;
      distilled.distilled = true;
      distilled.pooling = VitPooling::kTokenMean;
      if (size != "tiny") all.emplace_back(absl::StrCat("deit3_", size, "_", rest), third);
      if (size == "large" || (side == 384 && size != "base")) continue;
      all.emplace_back(absl::StrCat("deit_", size, "_", rest), config);
      all.emplace_back(absl::StrCat("deit_", size, "_distilled_", rest), distilled);
    }
  }
  for (auto [size, config] : {small, base, large, Named{"giant", sized(1536, 40, 24)}}) {
    config.patch_size = 14;
    config.grid = 37;
    config.layer_scale = true;
    config.swiglu = size == "giant";
    if (config.swiglu) config.intermediate_size = SwigluSize(config.intermediate_size);
    all.emplace_back(absl::StrCat("vit_", size, "_patch14_dinov2"), config);
    config.registers = 4;
    config.class_position = false;
    all.emplace_back(absl::StrCat("vit_", size, "_patch14_reg4_dinov2"), config);
  }
  for (auto [size, config] : {tiny, small, base}) {  // These are DINO's.
    config.resize = TableResize::kByScale;
    all.emplace_back("vit_" + size, config);
  }
  return all;
}

const std::vector<Named>& Configs() {
  static const std::vector<Named> kAll = MakeConfigs();
  return kAll;
}

std::vector<Architecture> Architectures(const BackboneFamily* family) {
  std::vector<Architecture> all;
  for (const auto& [name, config] : Configs()) all.push_back(VitArchitecture(name, config, family));
  return all;
}

// It takes timm's name for a network of these sizes, if there is one.
Architecture Describe(const Value& settings) {
  const VitConfig config = VitConfig::Of(settings);
  const auto sizes = [](const VitConfig& c) {
    return std::tuple(c.hidden_size, c.depth, c.heads, c.intermediate_size, c.patch_size,
                      c.registers, c.layer_scale, c.distilled);
  };
  std::string name = "vit";
  for (const auto& [known, other] : Configs()) {
    if ((!known.starts_with("deit_") || other.distilled) && NamesPatchSize(known) &&
        sizes(other) == sizes(config) && (name == "vit" || other.grid == config.grid))
      name = known;
  }
  return VitArchitecture(name, config, &VitFamily());
}

VitConfig ReadTimmConfig(const Value& json, VitConfig config) {
  RequireModelArguments(json, {"patch_size", "embed_dim", "depth", "num_heads", "mlp_ratio",
                               "img_size", "init_values", "reg_tokens", "no_embed_class",
                               "qkv_bias", "dynamic_img_size", "global_pool"});
  const Value arguments = json.Or("model_args", Value::Dict());
  const Value pool = arguments.Or("global_pool", json.Or("global_pool", "token"));
  if (TextOf(pool) == "avg" && !config.distilled) {
    config.pooling = VitPooling::kPatchMean;
  } else {
    RequireSetting(Value::Dict{{"global_pool", pool}}, "global_pool", "token");
  }
  const int64_t halves = config.swiglu ? 2 : 1;
  const double ratio = arguments.Or("mlp_ratio", config.swiglu ? 2.66667 * 2 : 4).AsNumber();
  const Size image = ImageSizeIn(arguments, "img_size", config.grid * config.patch_size);
  config.hidden_size = ConfigSize(arguments, "embed_dim", config.hidden_size);
  config.depth = ConfigSize(arguments, "depth", config.depth);
  config.heads = ConfigSize(arguments, "num_heads", config.heads);
  config.intermediate_size =
      static_cast<int64_t>(std::clamp(ratio, 0.0, 1e3) * config.hidden_size) / halves;
  config.patch_size = ConfigSize(arguments, "patch_size", config.patch_size);
  config.set_table(config.PatchesOf(image));
  config.registers = ConfigSize(arguments, "reg_tokens", config.registers, 0);
  config.class_position = !arguments.Or("no_embed_class", !config.class_position).AsBool();
  config.qkv_bias = arguments.Or("qkv_bias", true).AsBool();
  if (const Value* scale = arguments.Find("init_values"))
    config.layer_scale = !scale->IsNone() && scale->AsNumber() != 0;
  if (config.registers > 0)
    RequireSetting(Value::Dict{{"no_embed_class", !config.class_position}}, "no_embed_class", true);
  return config;
}

VitConfig ReadTransformersConfig(const Value& json, const std::string& type) {
  const bool dinov2 = type.starts_with("dinov2");
  RequireSetting(json, "num_channels", 3);
  VitConfig config{
      .hidden_size = ConfigSize(json, "hidden_size", 768),
      .depth = ConfigSize(json, "num_hidden_layers", 12),
      .heads = ConfigSize(json, "num_attention_heads", 12),
      .patch_size = ConfigSize(json, "patch_size", type == "dinov2" ? 14 : 16),
      .registers =
          type == "dinov2_with_registers" ? ConfigSize(json, "num_register_tokens", 4, 0) : 0,
      .qkv_bias = json.Or("qkv_bias", true).AsBool(),
      .layer_scale = dinov2,
      .swiglu = dinov2 && json.Or("use_swiglu_ffn", false).AsBool(),
      .norm_epsilon = json.Or("layer_norm_eps", dinov2 ? 1e-6 : 1e-12).AsNumber(),
      .resize = type == "dinov2_with_registers" ? TableResize::kAntialiased : TableResize::kBySize};
  if (!config.swiglu) RequireSetting(json, "hidden_act", "gelu");
  RequireSetting(json, "head_dim", config.hidden_size / config.heads);
  config.set_table(config.PatchesOf(ImageSizeIn(json, "image_size", 224)));
  const auto plain = static_cast<int64_t>(std::clamp(json.Or("mlp_ratio", 4).AsNumber(), 0.0, 1e3) *
                                          config.hidden_size);
  config.intermediate_size = !dinov2         ? ConfigSize(json, "intermediate_size", 3072)
                             : config.swiglu ? SwigluSize(plain)
                                             : plain;
  const Value::List classes = json.Or("architectures", Value::List()).AsList();
  const std::string model_class = classes.empty() ? "" : classes[0].AsString();
  config.pools_patches = dinov2 && model_class.ends_with("ForImageClassification");
  config.distilled = type == "deit";
  if (config.distilled && model_class.ends_with("WithTeacher"))
    config.pooling = VitPooling::kTokenMean;
  return config;
}

std::optional<Architecture> ReadConfig(const Value& json) {
  const auto named =
      std::ranges::find(Configs(), json.Or("architecture", "").AsString(), &Named::first);
  if (named != Configs().end()) return Describe(ReadTimmConfig(json, named->second).Settings());
  const std::string type = json.Or("model_type", "").AsString();
  if (type != "vit" && type != "vit_mae" && type != "deit" && type != "dinov2" &&
      type != "dinov2_with_registers")
    return std::nullopt;
  return Describe(ReadTransformersConfig(json, type).Settings());
}

VitConfig ShapeOf(const Value& tensors) {
  VitConfig config = VitSizesOf(tensors);
  config.qkv_bias = tensors.Find("blocks.0.attn.qkv.bias") != nullptr;
  config.layer_scale = tensors.Find("blocks.0.ls1.gamma") != nullptr;
  // ViT-H and ViT-g have wider heads.
  config.heads = config.hidden_size == 1280 || config.hidden_size == 1408
                     ? 16
                     : std::max<int64_t>(1, config.hidden_size / 64);
  config.distilled = tensors.Find("dist_token") != nullptr;
  if (config.distilled) config.pooling = VitPooling::kTokenMean;
  if (tensors.Find("fc_norm.weight") != nullptr) config.pooling = VitPooling::kPatchMean;
  config.swiglu = SizeOf(tensors, "blocks.0.mlp.fc1.weight", 0) == 2 * config.intermediate_size;
  const int64_t positions = SizeOf(tensors, "pos_embed", 1);
  config.grid = static_cast<int64_t>(std::sqrt(positions));
  config.class_position = positions != config.grid * config.grid;
  config.resize = config.registers > 0 ? TableResize::kAntialiased : TableResize::kByScale;
  return config;
}

bool Matches(const Architecture& architecture, const Value& tensors) {
  // The scripts' names, such as vit_small, leave the patch size open.
  const bool names_patch = NamesPatchSize(architecture.name);
  const auto sizes = [&](const VitConfig& c) {
    return std::tuple(c.hidden_size, c.depth, names_patch ? c.patch_size : 0);
  };
  return sizes(VitConfig::Of(architecture.settings)) == sizes(ShapeOf(tensors));
}

Architecture Detect(const Value& tensors, const Architecture* named) {
  VitConfig config = ShapeOf(tensors);
  if (named != nullptr) {
    const VitConfig given = VitConfig::Of(named->settings);
    config.heads = given.heads;
    config.resize = given.resize;
  }
  return Describe(config.Settings());
}

}  // namespace

bool IsVit(const Architecture& architecture) {
  return architecture.family == &VitFamily() || architecture.family == &Dinov3Family();
}

Architecture VitArchitecture(const std::string& name, const VitConfig& config,
                             const BackboneFamily* family) {
  return {
      .name = name,
      .feature_dim = config.hidden_size *
                     (config.last_blocks +
                      (config.pools_patches || config.pooling == VitPooling::kBothTokens ? 1 : 0)),
      .input = {.image_size = {static_cast<int>(config.table().width * config.patch_size),
                               static_cast<int>(config.grid * config.patch_size)},
                .bicubic = true},
      .family = family,
      .settings = config.Settings(),
      .patch_size = static_cast<int>(config.patch_size)};
}

VitConfig VitSizesOf(const Value& tensors) {
  VitConfig config{
      .hidden_size = SizeOf(tensors, "patch_embed.proj.weight", 0),
      .depth = 1,
      .intermediate_size = SizeOf(tensors, "blocks.0.mlp.fc2.weight", 1),
      .patch_size = SizeOf(tensors, "patch_embed.proj.weight", 3),
      .registers = tensors.Find("reg_token") != nullptr ? SizeOf(tensors, "reg_token", 1) : 0};
  while (tensors.Find(absl::StrCat("blocks.", config.depth, ".norm1.weight")) != nullptr)
    ++config.depth;
  return config;
}

Architecture ChangeVit(Architecture architecture, const std::function<void(VitConfig&)>& change) {
  if (!IsVit(architecture)) return architecture;
  VitConfig config = VitConfig::Of(architecture.settings);
  change(config);
  const Architecture changed = architecture.family->describe(config.Settings());
  architecture.settings = changed.settings;
  architecture.feature_dim = changed.feature_dim;
  architecture.patch_size = changed.patch_size;
  return architecture;
}

Architecture WithGridOf(const Value& tensors, Architecture architecture) {
  return ChangeVit(std::move(architecture), [&](VitConfig& config) {
    if (config.rope_theta > 0) return;
    const int64_t patches = SizeOf(tensors, "pos_embed", 1) - config.prefix_positions();
    if (patches > 0 && !config.oblong_columns)
      config.grid = static_cast<int64_t>(std::sqrt(patches));
  });
}

// The second patch is one step along the second axis, where MAE's table has it along the first.
bool IsMocoV3Small(const Value& tensors) {
  constexpr int64_t kSize = 384, kWaves = kSize / 4;
  const Value* const table = tensors.Find("pos_embed");
  if (table == nullptr || table->AsTensor().sizes().size() != 3 ||
      SizeOf(tensors, "pos_embed", 1) < 3 || SizeOf(tensors, "pos_embed", 2) != kSize)
    return false;
  const at::Tensor angles = at::pow(10000, -at::arange(kWaves, at::kFloat) / kWaves);
  const at::Tensor expected =
      at::cat({at::zeros({kWaves}), at::ones({kWaves}), angles.sin(), angles.cos()});
  return Restore(table->AsTensor()).flatten(0, 1)[2].to(at::kFloat).allclose(expected, 0, 5e-3);
}

std::optional<BlockCalls> BlockCallsOf(const Architecture& architecture, int64_t images,
                                       Size size) {
  if (!IsVit(architecture)) return std::nullopt;
  const VitConfig config = VitConfig::Of(architecture.settings);
  const int64_t length =
      config.prefix_tokens() + static_cast<int64_t>(config.PatchesOf(size).area());
  return BlockCalls{{.sequences = images,
                     .length = length,
                     .columns = config.hidden_size,
                     .scale = config.layer_scale,
                     .drop_path = architecture.drop_path > 0},
                    {images * length, config.intermediate_size,
                     config.swiglu ? Activation::kSilu : Activation::kGelu, config.swiglu}};
}

const BackboneFamily& VitFamily() {
  static const BackboneFamily kFamily{
      .name = "ViT",
      .architectures = Architectures(&kFamily),
      .landmark = "patch_embed.proj.weight",
      // From "attn_pool." on they are other ViTs' parts, which are then refused by name.
      .parts = {"cls_token", "reg_token", "pos_embed", "patch_embed.", "blocks.", "norm",
                "dist_token", "fc_norm.", "attn_pool.", "storage_tokens", "rope"},
      .head = "head",
      .assumed =
          "heads of 64 channels (12 heads in MoCo v3's files) unless --num_heads says otherwise, "
          "GELU, and a LayerNorm epsilon of 1e-6",
      .has_drop_path = true,
      .has_recompute = true,
      .has_layer_decay = true,
      .has_hidden_settings = true,
      .takes_transformer_recipe = true,
      .rename = RenameVitTensors,
      .make = [](const Architecture& architecture, const NormOptions& norm)
          -> std::shared_ptr<Backbone> { return std::make_shared<Vit>(architecture, norm); },
      .matches = Matches,
      .detect = Detect,
      .describe = Describe,
      .read_config = ReadConfig};
  return kFamily;
}

}  // namespace lockstep
