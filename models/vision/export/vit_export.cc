#include <torch/types.h>

#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/vision/export/family_export.h"
#include "models/vision/export/onnx_layers.h"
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
  // timm rounds the product down.
  const int64_t expanded = config.intermediate_size * (config.swiglu ? 2 : 1);
  const double ratio =
      (expanded + (expanded % config.hidden_size == 0 ? 0 : 0.5)) / config.hidden_size;
  Value::Dict arguments = {{"img_size", SidesOf(architecture.input.image_size)},
                           {"patch_size", config.patch_size},
                           {"embed_dim", config.hidden_size},
                           {"depth", config.depth},
                           {"num_heads", config.heads},
                           {"mlp_ratio", ratio},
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

class OnnxVit final : public OnnxLayers {
 public:
  using OnnxLayers::OnnxLayers;

  std::string Features(const VitConfig& config) {
    std::string x = Embed(config);
    std::string normalised;
    std::vector<std::string> parts;
    for (int64_t i = 0; i < config.depth; ++i) {
      const std::string block = absl::StrCat("blocks.", i, ".");
      const auto add = [&](const std::string& branch, const char* scale) {
        x = graph_.Node(
            "Add", {x, config.layer_scale ? graph_.Node("Mul", {branch, Weights(block + scale)})
                                          : branch});
      };
      add(Attention(LayerNorm(x, block + "norm1", config), block + "attn.", config), "ls1.gamma");
      add(Linear(Activate(Linear(LayerNorm(x, block + "norm2", config), block + "mlp.fc1"), config),
                 block + "mlp.fc2"),
          "ls2.gamma");
      if (config.depth - i > config.last_blocks || config.pooling == VitPooling::kPatchMean)
        continue;
      normalised = LayerNorm(x, "norm", config);
      parts.push_back(graph_.Node("Flatten", {Slice(normalised, 1, 0, 1)}));
    }
    const int64_t first_patch = config.prefix_tokens();
    if (config.pooling == VitPooling::kPatchMean)
      return LayerNorm(Mean(x, first_patch, INT64_MAX), "fc_norm", config);
    if (config.pooling == VitPooling::kTokenMean) return Mean(normalised, 0, 2);
    if (config.pooling == VitPooling::kBothTokens)
      return graph_.Node("Flatten", {Slice(normalised, 1, 0, 2)});
    if (config.pools_patches) parts.push_back(Mean(normalised, first_patch, INT64_MAX));
    return parts.size() == 1 ? parts[0] : graph_.Node("Concat", parts, {{"axis", int64_t{1}}});
  }

 private:
  std::string Mean(const std::string& tokens, int64_t begin, int64_t end) {
    return graph_.Node("ReduceMean", {Slice(tokens, 1, begin, end)},
                       {{"axes", Integers{1}}, {"keepdims", int64_t{0}}});
  }

  std::string LayerNorm(const std::string& x, const std::string& layer, const VitConfig& config) {
    return graph_.Node("LayerNormalization",
                       {x, Weights(layer + ".weight"), Weights(layer + ".bias")},
                       {{"epsilon", static_cast<float>(config.norm_epsilon)}});
  }

  // The class token and the registers are added, with the positions, to rows of zeros.
  std::string Embed(const VitConfig& config) {
    const at::Tensor table = Tensor("pos_embed");
    const int64_t first = config.prefix_positions();
    const at::Tensor tokens = config.distilled
                                  ? at::cat({Tensor("cls_token"), Tensor("dist_token")}, 1)
                                  : Tensor("cls_token");
    std::vector<at::Tensor> parts = {first > 0 ? tokens + table.slice(1, 0, first) : tokens,
                                     table.slice(1, first)};
    if (config.registers > 0) parts.insert(parts.begin() + 1, Tensor("reg_token"));
    const std::string map = graph_.Node(
        "Conv", {kOnnxInput, Weights("patch_embed.proj.weight"), Weights("patch_embed.proj.bias")},
        {{"strides", Integers(2, config.patch_size)}});
    const std::string patches =
        Permute(Reshape(map, {0, 0, static_cast<int64_t>(config.table().area())}), {0, 2, 1});
    const std::string padded =
        graph_.Node("Pad", {patches, graph_.Constant({0, config.prefix_tokens(), 0, 0, 0, 0})});
    return graph_.Node("Add", {padded, graph_.Weights("pos_embed", Store(at::cat(parts, 1)))});
  }

  std::string Attention(const std::string& x, const std::string& layer, const VitConfig& config) {
    const int64_t size = config.hidden_size, head_size = size / config.heads;
    const std::string qkv = Linear(x, layer + "qkv");
    const auto part = [&](int64_t i, const Integers& order) {
      return Permute(
          Reshape(Slice(qkv, 2, i * size, (i + 1) * size), {0, 0, config.heads, head_size}), order);
    };
    const std::string queries = graph_.Node(
        "Mul",
        {part(0, {0, 2, 1, 3}), graph_.Scalar(static_cast<float>(1 / std::sqrt(head_size)))});
    const std::string weights =
        graph_.Node("Softmax", {graph_.Node("MatMul", {queries, part(1, {0, 2, 3, 1})})});
    return Linear(
        Reshape(Permute(graph_.Node("MatMul", {weights, part(2, {0, 2, 1, 3})}), {0, 2, 1, 3}),
                {0, 0, size}),
        layer + "proj");
  }

  std::string Activate(const std::string& x, const VitConfig& config) {
    if (config.swiglu) {
      const std::string gate = Slice(x, 2, 0, config.intermediate_size);
      return graph_.Node("Mul", {graph_.Node("Mul", {gate, graph_.Node("Sigmoid", {gate})}),
                                 Slice(x, 2, config.intermediate_size, INT64_MAX)});
    }
    // Runtimes know this form of GELU, and fuse it.
    const std::string erf =
        graph_.Node("Erf", {graph_.Node("Div", {x, graph_.Scalar(std::numbers::sqrt2_v<float>)})});
    return graph_.Node("Mul", {graph_.Node("Mul", {x, graph_.Node("Add", {erf, graph_.Scalar(1)})}),
                               graph_.Scalar(0.5)});
  }
};

}  // namespace

FamilyExport VitExport() {
  return {
      &VitFamily(), ResizePositionTable, ForTimm, ForTransformers,
      [](const Architecture& architecture, Value tensors, OnnxGraph& graph) {
        return OnnxVit(graph, std::move(tensors)).Features(VitConfig::Of(architecture.settings));
      }};
}

}  // namespace lockstep
