#include <torch/types.h>

#include <cmath>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/vision/export/family_export.h"
#include "models/vision/export/onnx_convolutions.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "models/vision/vit.h"
#include "models/vision/vit_names.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

// Both libraries take a side, or a list of a height and a width.
Value SidesOf(Size size) {
  return size.is_square() ? Value(size.width) : Value(Value::List{size.height, size.width});
}

// timm rounds the product of the ratio and the size down.
double MlpRatio(int64_t expanded, int64_t size) {
  return (expanded + (expanded % size == 0 ? 0 : 0.5)) / size;
}

void ResizePositionTable(Architecture& architecture, Value& tensors) {
  VitConfig config = VitConfig::Of(architecture.settings);
  const Size grid = config.PatchesOf(architecture.input.image_size);
  tensors.Set("pos_embed",
              Store(ResizePositions(Restore(tensors.At("pos_embed").AsTensor()), config, grid)));
  config.set_table(grid);
  architecture.settings = config.Settings();
}

// timm's distilled ViT averages one classifier on each token.
void SplitClassifier(const VitConfig& config, Value& tensors) {
  if (tensors.Find("head.weight") == nullptr) return;
  const at::Tensor weight = Restore(tensors.At("head.weight").AsTensor());
  const std::vector<at::Tensor> halves =
      config.pooling == VitPooling::kBothTokens  ? (2 * weight).chunk(2, 1)
      : config.pooling == VitPooling::kTokenMean ? std::vector{weight, weight}
                                                 : std::vector{2 * weight, at::zeros_like(weight)};
  tensors.Set("head.weight", Store(halves[0]));
  tensors.Set("head_dist.weight", Store(halves[1]));
  tensors.Set("head_dist.bias", Value(tensors.At("head.bias")));
}

TimmNetwork ForTimm(const Architecture& architecture, Value tensors) {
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
  Value::Dict arguments = {
      {"img_size", SidesOf(architecture.input.image_size)},
      {"patch_size", config.patch_size},
      {"embed_dim", config.hidden_size},
      {"depth", config.depth},
      {"num_heads", config.heads},
      {"mlp_ratio",
       MlpRatio(config.intermediate_size * (config.swiglu ? 2 : 1), config.hidden_size)},
      {"qkv_bias", config.qkv_bias},
      {"init_values", config.layer_scale ? 1e-5 : 0.0},
      {"reg_tokens", config.registers},
      {"no_embed_class", config.registers > 0 || !config.class_position}};
  if (config.pooling == VitPooling::kPatchMean) arguments.emplace_back("global_pool", "avg");
  if (config.distilled) SplitClassifier(config, tensors);
  const bool is_timms = architecture.name.find("_patch") != std::string::npos;
  return {config.distilled && !is_timms ? "deit_base_distilled_patch16_224"
          : config.swiglu               ? "vit_giant_patch14_dinov2"
          : is_timms                    ? architecture.name
                                        : "vit_base_patch16_224",
          arguments, "patch_embed.proj", /*has_fixed_size=*/true, tensors};
}

TransformersNetwork ForTransformers(const Architecture& architecture, Value::Dict state) {
  Value tensors = std::move(state);
  const VitConfig config = VitConfig::Of(architecture.settings);
  const int64_t size = config.hidden_size;
  if (config.last_blocks > 1)
    throw InputError("transformers has no classifier on several blocks; export it as ONNX");
  if (config.distilled || config.pooling != VitPooling::kClassToken)
    throw InputError(
        "transformers' ViT has no distillation token and no mean pooling; export it as ONNX, or "
        "for timm");
  if (!config.class_position) {
    tensors.Set(
        "pos_embed",
        Store(at::cat({at::zeros({1, 1, size}), Restore(tensors.At("pos_embed").AsTensor())}, 1)));
  }
  Value::Dict settings = {{"hidden_size", size},
                          {"num_hidden_layers", config.depth},
                          {"num_attention_heads", config.heads},
                          {"image_size", SidesOf(architecture.input.image_size)},
                          {"patch_size", config.patch_size},
                          {"qkv_bias", config.qkv_bias},
                          {"layer_norm_eps", config.norm_epsilon}};
  if (!config.layer_scale && config.registers == 0 && !config.swiglu && !config.pools_patches) {
    settings.emplace_back("intermediate_size", config.intermediate_size);
    return {"vit", "ViT", settings,
            TransformersVitTensors(tensors.AsDict(), /*dinov2=*/false, /*swiglu=*/false)};
  }
  if (config.oblong_columns)
    throw InputError(
        "transformers' DINOv2 has no oblong position table; export it with --format=timm, or as "
        "ONNX");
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
          config.registers > 0 ? "Dinov2WithRegisters" : "Dinov2",
          settings,
          TransformersVitTensors(tensors.AsDict(), /*dinov2=*/true, config.swiglu),
          "classifier.",
          /*adds_patch_mean=*/!config.pools_patches};
}

TimmNetwork Dinov3ForTimm(const Architecture& architecture, Value tensors) {
  const VitConfig config = VitConfig::Of(architecture.settings);
  if (config.last_blocks > 1 || config.pools_patches || config.norm_epsilon != 1e-5 ||
      (config.swiglu && config.intermediate_size % 8 != 0))
    throw InputError("timm has no DINOv3 like this one; export it as ONNX");
  const std::string like = absl::StrCat("vit_small", config.swiglu ? "_plus" : "",
                                        "_patch16_dinov3", config.qkv_bias ? "_qkvb" : "");
  return {architecture.name == "dinov3" ? like : architecture.name,
          {{"patch_size", config.patch_size},
           {"embed_dim", config.hidden_size},
           {"depth", config.depth},
           {"num_heads", config.heads},
           {"mlp_ratio", MlpRatio(config.intermediate_size, config.hidden_size)},
           {"num_reg_tokens", config.registers},
           {"rope_temperature", config.rope_theta},
           {"global_pool", config.pooling == VitPooling::kClassToken ? "token" : "avg"}},
          "patch_embed.proj",
          /*has_fixed_size=*/false,
          std::move(tensors)};
}

class OnnxVit final : public OnnxImageLayers {
 public:
  using OnnxImageLayers::OnnxImageLayers;

  Name Features(const Architecture& architecture) {
    config_ = VitConfig::Of(architecture.settings);
    grid_ = config_.PatchesOf(architecture.input.image_size);
    const auto [attention, feed_forward] = BlockNames(config_);
    Name x = Embed();
    Name normalised;
    std::vector<Name> parts;
    for (int64_t i = 0; i < config_.depth; ++i) {
      const std::string block = absl::StrCat("blocks.", i, ".");
      const auto add = [&](const Name& branch, const std::string& scale) {
        x = Add(x, scale.empty() ? branch : Mul(branch, Weights(block + scale)));
      };
      add(Attention(Norm(x, block + attention.norm), block, attention), attention.scale);
      add(Linear(Expand(Norm(x, block + feed_forward.norm), block, feed_forward),
                 block + feed_forward.contract),
          feed_forward.scale);
      if (config_.depth - i > config_.last_blocks || config_.pooling == VitPooling::kPatchMean)
        continue;
      normalised = Norm(x, "norm");
      parts.push_back(graph_.Node("Flatten", {Slice(normalised, 1, 0, 1)}));
    }

    const int64_t first_patch = config_.prefix_tokens();
    if (config_.pooling == VitPooling::kPatchMean) return Norm(Mean(x, first_patch), "fc_norm");
    if (config_.pooling == VitPooling::kNormedPatchMean) return Mean(normalised, first_patch);
    if (config_.pooling == VitPooling::kTokenMean) return Mean(normalised, 0, 2);
    if (config_.pooling == VitPooling::kBothTokens)
      return graph_.Node("Flatten", {Slice(normalised, 1, 0, 2)});
    if (config_.pools_patches) parts.push_back(Mean(normalised, first_patch));
    return parts.size() == 1 ? parts[0] : Concat(parts, 1);
  }

 private:
  Name Mean(const Name& tokens, int64_t begin, int64_t end = INT64_MAX) {
    return Reduce("ReduceMean", Slice(tokens, 1, begin, end), {1});
  }

  Name Norm(const Name& x, const std::string& layer) {
    return LayerNorm(x, layer, config_.norm_epsilon);
  }

  // The class token and the registers are added, with the positions, to rows of zeros.
  Name Embed() {
    const auto count = static_cast<int64_t>(grid_.area());
    const at::Tensor table =
        Has("pos_embed") ? Tensor("pos_embed") : at::zeros({1, count, config_.hidden_size});
    const int64_t first = config_.prefix_positions();
    const at::Tensor tokens = config_.distilled
                                  ? at::cat({Tensor("cls_token"), Tensor("dist_token")}, 1)
                                  : Tensor("cls_token");
    std::vector<at::Tensor> parts = {first > 0 ? tokens + table.slice(1, 0, first) : tokens,
                                     table.slice(1, first)};
    if (config_.registers > 0) parts.insert(parts.begin() + 1, Tensor("reg_token"));

    const Name patches =
        Permute(Reshape(Patches(kOnnxInput, "patch_embed.proj"), {0, 0, count}), {0, 2, 1});
    const Name padded =
        graph_.Node("Pad", {patches, graph_.Constant({0, config_.prefix_tokens(), 0, 0, 0, 0})});
    return Add(padded, graph_.Weights("pos_embed", Store(at::cat(parts, 1))));
  }

  Name Attention(const Name& x, const std::string& block, const AttentionNames& names) {
    const int64_t head_dim = config_.hidden_size / config_.heads;
    if (!names.query_bias.empty()) {
      const at::Tensor queries = Tensor(block + names.query_bias);
      tensors_.Set(
          block + names.query + ".bias",
          Store(at::cat({queries, at::zeros_like(queries), Tensor(block + names.value_bias)})));
    }
    std::array<Name, 3> qkv =
        SplitProjection(Linear(x, block + names.query), config_.hidden_size, config_.heads);
    if (config_.rope_theta > 0) {
      const Positions rotary = RotaryPositions(config_, grid_, at::kFloat);
      const Name cos = Once("cos", [&] { return Constant(rotary.cos.squeeze(1)); });
      const Name sin = Once("sin", [&] { return Constant(rotary.sin.squeeze(1)); });
      for (const int i : {0, 1}) qkv[i] = Rotate(qkv[i], cos, sin, head_dim);
    }
    return Linear(Attend(qkv, 1 / std::sqrt(head_dim)), block + names.output);
  }

  Name Expand(const Name& x, const std::string& block, const FeedForwardNames& names) {
    const Name expanded = Linear(x, block + names.expand);
    if (!names.gate.empty())
      return Mul(Activate(Activation::kSilu, Linear(x, block + names.gate)), expanded);
    return config_.swiglu ? Gated(Activation::kSilu, expanded, config_.intermediate_size)
                          : Activate(Activation::kGelu, expanded);
  }

  VitConfig config_;
  Size grid_;
};

}  // namespace

FamilyExport VitExport() {
  return {&VitFamily(), ResizePositionTable, ForTimm, ForTransformers, OnnxFeatures<OnnxVit>};
}

FamilyExport Dinov3Export() {
  return {&Dinov3Family(), nullptr, Dinov3ForTimm, nullptr, OnnxFeatures<OnnxVit>};
}

}  // namespace lockstep
