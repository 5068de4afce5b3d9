#include <torch/types.h>

#include <cmath>
#include <numbers>
#include <set>

#include "absl/strings/str_cat.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/vision/export/image_model.h"
#include "models/vision/export/onnx_graph.h"
#include "models/vision/families.h"
#include "models/vision/resnet.h"
#include "models/vision/vit.h"
#include "models/weights/state_dict.h"

namespace lockstep {
namespace {

using Integers = OnnxGraph::Integers;

constexpr char kInput[] = "pixel_values";

class Builder {
 public:
  Builder(OnnxGraph& graph, Value tensors) : graph_(graph), tensors_(std::move(tensors)) {}

  std::string ResNetFeatures(const ResNetConfig& config) {
    std::string x = graph_.Node("Relu", {Unit(kInput, "conv1", "bn1", config.small_stem ? 1 : 2)});
    if (!config.small_stem)
      x = graph_.Node("MaxPool", {x},
                      {{"kernel_shape", Integers{3, 3}},
                       {"strides", Integers{2, 2}},
                       {"pads", Integers(4, 1)}});
    for (size_t stage = 0; stage < config.depths.size(); ++stage) {
      for (int i = 0; i < config.depths[stage]; ++i) {
        const std::string block = absl::StrCat("layer", stage + 1, ".", i, ".");
        const int64_t stride = stage > 0 && i == 0 ? 2 : 1;
        const std::string identity =
            Has(block + "downsample.0.weight")
                ? Unit(x, block + "downsample.0", block + "downsample.1", stride)
                : x;
        const int units = config.bottleneck ? 3 : 2;
        for (int unit = 1; unit <= units; ++unit) {
          const bool is_strided = unit == units - 1;
          x = Unit(x, absl::StrCat(block, "conv", unit), absl::StrCat(block, "bn", unit),
                   is_strided ? stride : 1, is_strided ? config.groups : 1);
          x = graph_.Node("Relu", {unit == units ? graph_.Node("Add", {x, identity}) : x});
        }
      }
    }
    return graph_.Node("Flatten", {graph_.Node("GlobalAveragePool", {x})});
  }

  std::string VitFeatures(const VitConfig& config) {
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
      if (config.depth - i > config.last_blocks) continue;
      normalised = LayerNorm(x, "norm", config);
      parts.push_back(graph_.Node("Flatten", {Slice(normalised, 1, 0, 1)}));
    }
    if (config.pools_patches)
      parts.push_back(graph_.Node("ReduceMean",
                                  {Slice(normalised, 1, 1 + config.registers, INT64_MAX)},
                                  {{"axes", Integers{1}}, {"keepdims", int64_t{0}}}));
    return parts.size() == 1 ? parts[0] : graph_.Node("Concat", parts, {{"axis", int64_t{1}}});
  }

  std::string Linear(const std::string& x, const std::string& layer) {
    const std::string product = graph_.Node(
        "MatMul", {x, graph_.Weights(layer + ".weight", Store(Tensor(layer + ".weight").t()))});
    return Has(layer + ".bias") ? graph_.Node("Add", {product, Weights(layer + ".bias")}) : product;
  }

 private:
  bool Has(const std::string& name) const { return tensors_.Find(name) != nullptr; }
  at::Tensor Tensor(const std::string& name) const { return Restore(tensors_.At(name).AsTensor()); }
  std::string Weights(const std::string& name) {
    return added_.insert(name).second ? graph_.Weights(name, tensors_.At(name).AsTensor()) : name;
  }

  std::string Slice(const std::string& x, int64_t axis, int64_t begin, int64_t end) {
    return graph_.Node(
        "Slice", {x, graph_.Constant({begin}), graph_.Constant({end}), graph_.Constant({axis})});
  }
  // A size of 0 stays as it is.
  std::string Reshape(const std::string& x, const Integers& sizes) {
    return graph_.Node("Reshape", {x, graph_.Constant(sizes)});
  }
  std::string Permute(const std::string& x, const Integers& order) {
    return graph_.Node("Transpose", {x}, {{"perm", order}});
  }

  std::string Unit(const std::string& x, const std::string& convolution, const std::string& norm,
                   int64_t stride, int64_t groups = 1) {
    const int64_t kernel = tensors_.At(convolution + ".weight").AsTensor().sizes().back();
    const std::string y = graph_.Node(
        "Conv", {x, Weights(convolution + ".weight")},
        {{"strides", Integers(2, stride)}, {"pads", Integers(4, kernel / 2)}, {"group", groups}});
    return graph_.Node("BatchNormalization",
                       {y, Weights(norm + ".weight"), Weights(norm + ".bias"),
                        Weights(norm + ".running_mean"), Weights(norm + ".running_var")});
  }

  std::string LayerNorm(const std::string& x, const std::string& layer, const VitConfig& config) {
    return graph_.Node("LayerNormalization",
                       {x, Weights(layer + ".weight"), Weights(layer + ".bias")},
                       {{"epsilon", static_cast<float>(config.norm_epsilon)}});
  }

  // The class token and the registers are added, with the positions, to rows of zeros.
  std::string Embed(const VitConfig& config) {
    const at::Tensor table = Tensor("pos_embed");
    const int64_t first = config.class_position ? 1 : 0;
    std::vector<at::Tensor> parts = {
        Tensor("cls_token") + table.slice(1, 0, first).sum(1, /*keepdim=*/true),
        table.slice(1, first)};
    if (config.registers > 0) parts.insert(parts.begin() + 1, Tensor("reg_token"));
    const std::string map = graph_.Node(
        "Conv", {kInput, Weights("patch_embed.proj.weight"), Weights("patch_embed.proj.bias")},
        {{"strides", Integers(2, config.patch_size)}});
    const std::string patches = Permute(Reshape(map, {0, 0, config.grid * config.grid}), {0, 2, 1});
    const std::string padded =
        graph_.Node("Pad", {patches, graph_.Constant({0, 1 + config.registers, 0, 0, 0, 0})});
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

  OnnxGraph& graph_;
  Value tensors_;
  std::set<std::string> added_;
};

}  // namespace

std::string ImageModel::Onnx() const {
  const int64_t side = architecture.input.image_size;
  OnnxGraph graph(kInput, {3, side, side});
  Value::Dict all = tensors;
  for (const auto& [name, tensor] : classifier)
    all.emplace_back("classifier." + name.AsString(), tensor);
  Builder builder(graph, std::move(all));
  const std::string features =
      architecture.family == &VitFamily()
          ? builder.VitFeatures(VitConfig::Of(architecture.settings))
          : builder.ResNetFeatures(ResNetConfig::Of(architecture.settings));
  std::vector<std::pair<std::string, std::string>> metadata = {
      {kImageModelFormat.key, std::to_string(kImageModelFormat.version)},
      {"preprocessing", ToJson(architecture.input.ToTimm())}};
  if (!reading_flags.empty()) metadata.emplace_back("lockstep_flags", ToJson(reading_flags));
  if (classes.empty())
    return graph.Finish(features, "features", architecture.feature_dim, metadata);
  for (const auto& [key, value] : task)
    metadata.emplace_back(key.AsString(),
                          value.If<std::string>() ? value.AsString() : ToJson(value));
  metadata.emplace_back("classes", ToJson(Value::List(classes.begin(), classes.end())));
  return graph.Finish(builder.Linear(features, "classifier"), "logits", std::ssize(classes),
                      metadata);
}

}  // namespace lockstep
