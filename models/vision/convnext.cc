#include "models/vision/convnext.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <numeric>

#include "distributed/base/input_error.h"
#include "models/layers/dense.h"
#include "models/layers/patches.h"
#include "models/layers/recompute.h"
#include "models/layers/residual.h"
#include "models/ops/add_norm.h"
#include "models/ops/convolution.h"
#include "models/ops/linear.h"
#include "models/ops/plain/at_least_float.h"
#include "models/ops/plain/pixel_rows.h"
#include "models/vision/backbone.h"
#include "models/vision/config_checks.h"
#include "models/vision/families.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"

namespace lockstep {
namespace {

constexpr size_t kStages = 4;

// Returns the norm of each row, in the type that a product takes.
at::Tensor Normed(const at::Tensor& rows, const LayerNorm& norm) {
  return AddNorm(AtLeastFloat(rows), {}, {norm.weight, norm.bias, norm.epsilon},
                 /*post_norm=*/false)
      .input;
}

class Block {
 public:
  Block(torch::nn::Module& block, int64_t width, const ConvNextConfig& config, double drop_path)
      : module_(block),
        drop_path_(drop_path),
        residual_({}, /*pre_norm=*/true,
                  config.is_v2 ? at::Tensor() : AddParameter(block, "gamma", {width})),
        filters_(AddParameter(block, "conv_dw.weight", {width, 1, 7, 7})),
        bias_(AddParameter(block, "conv_dw.bias", {width})),
        norm_(block, "norm", width, ConvNextConfig::kNormEpsilon),
        expand_(block, "mlp.fc1", MlpShape(4 * width, width, config)),
        response_weight_(config.is_v2 ? AddParameter(block, "mlp.grn.weight", {4 * width})
                                      : at::Tensor()),
        response_bias_(config.is_v2 ? AddParameter(block, "mlp.grn.bias", {4 * width})
                                    : at::Tensor()),
        contract_(block, "mlp.fc2", MlpShape(width, 4 * width, config)) {}

  // Maps [N * height * width, C] to the same shape.
  at::Tensor operator()(const at::Tensor& rows, int64_t height, int64_t width,
                        bool training) const {
    const auto body = [&](const at::Tensor& x, int64_t images) {
      const at::Tensor mixed = Convolve(MapsOf(x, height, width), filters_, 1, x.size(1), bias_);
      const at::Tensor inner = expand_(Normed(PixelRows(mixed), norm_), Activation::kGelu);
      return response_weight_.defined()
                 ? NormalizeResponses(inner.unflatten(0, {images, -1})).flatten(0, 1)
                 : inner;
    };
    const BranchPass pass{.drop_path = training ? drop_path_ : 0,
                          .sequences = rows.size(0) / (height * width)};
    return residual_(Hidden(rows), pass, body, contract_).Sum();
  }

  std::vector<at::Tensor> parameters() const { return module_.parameters(); }

 private:
  static std::vector<int64_t> MlpShape(int64_t outputs, int64_t inputs,
                                       const ConvNextConfig& config) {
    return config.conv_mlp ? std::vector<int64_t>{outputs, inputs, 1, 1}
                           : std::vector{outputs, inputs};
  }

  // `x` is [N, pixels, C].
  at::Tensor NormalizeResponses(const at::Tensor& x) const {
    const at::Tensor lengths = at::linalg_vector_norm(AtLeastFloat(x), 2, 1, /*keepdim=*/true);
    const at::Tensor shares = lengths / (lengths.mean(2, /*keepdim=*/true) + 1e-6);
    return at::addcmul(response_bias_, x, 1 + response_weight_ * shares);
  }

  torch::nn::Module& module_;
  double drop_path_;
  Residual residual_;
  at::Tensor filters_, bias_;
  LayerNorm norm_;
  Dense expand_;
  at::Tensor response_weight_, response_bias_;
  Dense contract_;
};

// It keeps a row for each pixel, which is what its norms and MLPs take.
class ConvNext final : public Backbone {
 public:
  ConvNext(const Architecture& architecture, const NormOptions& norm)
      : Backbone(architecture), kernels_(norm.kernels) {
    constexpr double kEpsilon = ConvNextConfig::kNormEpsilon;
    const ConvNextConfig config = ConvNextConfig::Of(architecture.settings);
    const std::vector<int64_t>& widths = config.widths;
    const int64_t blocks = std::reduce(config.depths.begin(), config.depths.end());
    for (int64_t stage = 0, number = 0; stage < std::ssize(widths); ++stage) {
      const std::string path = absl::StrCat("stages.", stage, ".");
      if (stage == 0) {
        const Dense stem(*this, "stem.0",
                         {widths[0], 3, ConvNextConfig::kStemPatch, ConvNextConfig::kStemPatch});
        stages_.push_back({LayerNorm(*this, "stem.1", widths[0], kEpsilon), stem});
      } else {
        stages_.push_back(
            {LayerNorm(*this, path + "downsample.0", widths[stage - 1], kEpsilon),
             Dense(*this, path + "downsample.1", {widths[stage], widths[stage - 1], 2, 2})});
      }
      for (int64_t i = 0; i < config.depths[stage]; ++i, ++number)
        stages_.back().blocks.emplace_back(Submodule(*this, absl::StrCat(path, "blocks.", i)),
                                           widths[stage], config,
                                           architecture.drop_path * number / (blocks - 1));
    }
    norm_.emplace(*this, "head.norm", widths.back(), config.last_norm_epsilon);

    for (const auto& item : named_parameters()) {
      const at::Tensor values = item.value().detach();
      if (values.dim() > 1) {
        values.normal_(0, 0.02);
      } else if (!item.key().ends_with("weight") || item.key().ends_with("grn.weight")) {
        values.fill_(item.key().ends_with("gamma") ? 1e-6 : 0);
      }
    }
  }

  at::Tensor Features(const at::Tensor& images) override {
    // A rank with no examples still gives every parameter its gradient of zero.
    if (images.size(0) == 0)
      return Features(images.new_zeros({1, images.size(1), images.size(2), 3})).slice(0, 0, 0);
    // A moving-average network runs in training mode without gradients, and drops no paths.
    const bool training = is_training() && at::GradMode::is_enabled();
    int64_t height = images.size(1) / ConvNextConfig::kStemPatch,
            width = images.size(2) / ConvNextConfig::kStemPatch;

    at::Tensor x = Stem(images);  // [N * height * width, C]
    for (const Stage& stage : stages_) {
      if (&stage != stages_.data()) {
        x = AtLeastFloat(stage.patches(PatchRows(MapsOf(Normed(x, stage.norm), height, width), 2)));
        height /= 2;
        width /= 2;
      }
      for (const Block& block : stage.blocks) {
        const TensorFunction run = [=, &block](const std::vector<at::Tensor>& inputs) {
          return block(inputs[0], height, width, training);
        };
        x = architecture().recompute && x.requires_grad() ? Recompute(run, {x}, block.parameters())
                                                          : run({x});
      }
    }
    return (*norm_)(x.unflatten(0, {images.size(0), -1}).mean(1));
  }

  // As in the authors' fine-tuning, each three blocks of the third stage count as a layer, and so
  // does each other stage.
  int LayersAbove(std::string_view parameter) const override {
    const int long_stage = static_cast<int>(stages_[2].blocks.size() + 2) / 3;
    if (parameter.starts_with("head.")) return 0;
    if (parameter.starts_with("stages.3.")) return 1;
    if (int block = 0; absl::ConsumePrefix(&parameter, "stages.2.blocks.") &&
                       absl::SimpleAtoi(parameter.substr(0, parameter.find('.')), &block))
      return 1 + long_stage - block / 3;
    return long_stage + (parameter.starts_with("stages.2.")   ? 1
                         : parameter.starts_with("stages.1.") ? 2
                         : parameter.starts_with("stages.0.") ? 3
                                                              : 4);
  }

 private:
  // A stage starts with a norm and a linear layer on patches. In the first, the norm comes second.
  struct Stage {
    LayerNorm norm;
    Dense patches;
    std::vector<Block> blocks;
  };

  at::Tensor Stem(const at::Tensor& images) const {
    const auto& [norm, patches, blocks] = stages_[0];
    const at::Tensor pixels = kernels_.NormalizePixels(images, patches.weight.scalar_type(),
                                                       architecture().input.normalization);
    const at::Tensor rows = Affine(PatchRows(pixels, ConvNextConfig::kStemPatch),
                                   patches.weight.flatten(1), patches.bias);
    return AddNorm(AtLeastFloat(rows), {}, {norm.weight, norm.bias, norm.epsilon},
                   /*post_norm=*/true)
        .rows;
  }

  Kernels kernels_;
  std::vector<Stage> stages_;
  std::optional<LayerNorm> norm_;
};

Architecture Named(const std::string& name, const ConvNextConfig& config,
                   const BackboneFamily* family) {
  return {.name = name,
          .feature_dim = config.widths.back(),
          .input = {.image_size = Size::Square(224), .bicubic = true},
          .family = family,
          .settings = config.Settings(),
          .patch_size = ConvNextConfig::kStemPatch << (kStages - 1)};
}

std::vector<Architecture> Architectures(const BackboneFamily* family) {
  struct Model {
    std::string name;
    int64_t width, depth;  // They are those of the first stage, and of the third.
  };
  std::vector<Architecture> all;
  for (const bool is_v2 : {false, true}) {
    for (const auto& [name, width, depth] :
         {Model{"atto", 40, 6},
          {"femto", 48, 6},
          {"pico", 64, 6},
          {"nano", 80, 8},
          {"tiny", 96, 9},
          {"small", 96, 27},
          {"base", 128, 27},
          {"large", 192, 27},
          is_v2 ? Model{"huge", 352, 27} : Model{"xlarge", 256, 27}}) {
      const bool is_small = depth < 9;
      const int64_t others = is_small ? 2 : 3;
      all.push_back(Named((is_v2 ? "convnextv2_" : "convnext_") + name,
                          {{others, others, depth, others},
                           {width, 2 * width, 4 * width, 8 * width},
                           is_v2,
                           is_small},
                          family));
    }
  }
  return all;
}

bool HaveSameTensors(const ConvNextConfig& a, const ConvNextConfig& b) {
  return a.depths == b.depths && a.widths == b.widths && a.is_v2 == b.is_v2 &&
         a.conv_mlp == b.conv_mlp;
}

Architecture Describe(const Value& settings) {
  const ConvNextConfig config = ConvNextConfig::Of(settings);
  for (const Architecture& known : ConvNextFamily().architectures) {
    if (HaveSameTensors(config, ConvNextConfig::Of(known.settings)))
      return Named(known.name, config, known.family);
  }
  return Named(config.is_v2 ? "convnextv2" : "convnext", config, &ConvNextFamily());
}

std::optional<Architecture> ReadConfig(const Value& json) {
  const std::vector<Architecture>& all = ConvNextFamily().architectures;
  const auto named =
      std::ranges::find(all, json.Or("architecture", "").AsString(), &Architecture::name);
  if (named != all.end()) {
    RequireModelArguments(json, {"depths", "dims", "conv_mlp"});
    RequireSetting(json, "global_pool", "avg");
    const Value arguments = json.Or("model_args", Value::Dict());
    Value settings = named->settings;
    for (const auto& [theirs, ours] :
         {std::pair("depths", "depths"), {"dims", "widths"}, {"conv_mlp", "conv_mlp"}})
      settings.Set(ours, arguments.Or(theirs, settings.At(ours)));
    return Describe(settings);
  }

  const std::string type = json.Or("model_type", "").AsString();
  if (type != "convnext" && type != "convnextv2") return std::nullopt;
  RequireSetting(json, "num_channels", 3);
  RequireSetting(json, "num_stages", 4);
  RequireSetting(json, "patch_size", ConvNextConfig::kStemPatch);
  RequireSetting(json, "hidden_act", "gelu");
  Value settings = ConvNextConfig{.is_v2 = type == "convnextv2",
                                  .last_norm_epsilon = json.Or("layer_norm_eps", 1e-12).AsNumber()}
                       .Settings();
  settings.Set("depths", json.Or("depths", Value::List{3, 3, 9, 3}));
  settings.Set("widths", json.Or("hidden_sizes", Value::List{96, 192, 384, 768}));
  return Describe(settings);
}

ConvNextConfig ShapeOf(const Value& tensors) {
  ConvNextConfig config{
      .is_v2 = tensors.Find("stages.0.blocks.0.mlp.grn.weight") != nullptr,
      .conv_mlp = tensors.At("stages.0.blocks.0.mlp.fc1.weight").AsTensor().sizes().size() == 4};
  for (size_t stage = 0; stage < kStages; ++stage) {
    const auto filters = [&](int64_t block) {
      return absl::StrCat("stages.", stage, ".blocks.", block, ".conv_dw.weight");
    };
    config.widths.push_back(SizeOf(tensors, filters(0), 0));
    config.depths.push_back(1);
    while (tensors.Find(filters(config.depths.back())) != nullptr) ++config.depths.back();
  }
  return config;
}

void RenameTransformersTensors(Value::Dict& state) {
  for (const std::string& prefix : PrefixesOf(state, "encoder.stages.0.layers.0.dwconv.weight")) {
    for (auto& [key, value] : state) {
      if (key.AsString().starts_with(prefix) && absl::StrContains(key.AsString(), ".grn."))
        value = Store(Restore(value.AsTensor()).flatten());
    }
    RenameUnder(state, prefix,
                {{"embeddings.patch_embeddings", "stem.0"},
                 {"embeddings.layernorm", "stem.1"},
                 {"encoder.stages", "stages"},
                 {".downsampling_layer.", ".downsample."},
                 {".layers.", ".blocks."},
                 {".dwconv", ".conv_dw"},
                 {".layernorm", ".norm"},
                 {".pwconv", ".mlp.fc"},
                 {".grn", ".mlp.grn"},
                 {".layer_scale_parameter", ".gamma"},
                 {"layernorm", "head.norm"}});
    for (const char* trunk : {"convnext.", "convnextv2."})
      AdoptClassifier(state, prefix, trunk, "classifier.", "head.fc.");
  }
}

}  // namespace

ConvNextConfig ConvNextConfig::Of(const Value& settings) {
  const auto by_stage = [&](const char* key, int64_t most) {
    std::vector<int64_t> sizes;
    for (const Value& size : settings.At(key).AsList())
      sizes.push_back(ConfigSize(Value(), key, size, 1, most));
    if (sizes.size() != kStages) throw InputError("its ", key, " must have ", kStages, " stages");
    return sizes;
  };
  return {by_stage("depths", 1000), by_stage("widths", 8192), settings.At("is_v2").AsBool(),
          settings.At("conv_mlp").AsBool(), settings.At("last_norm_epsilon").AsNumber()};
}

Value ConvNextConfig::Settings() const {
  return Value::Dict{{"depths", Value::List(depths.begin(), depths.end())},
                     {"widths", Value::List(widths.begin(), widths.end())},
                     {"is_v2", is_v2},
                     {"conv_mlp", conv_mlp},
                     {"last_norm_epsilon", last_norm_epsilon}};
}

const BackboneFamily& ConvNextFamily() {
  static const BackboneFamily kFamily{
      .name = "ConvNeXt",
      .architectures = Architectures(&kFamily),
      .landmark = "stages.0.blocks.0.conv_dw.weight",
      .parts = {"stem.", "stages.", "head.norm.", "norm_pre.",
                "head.pre_logits."},  // The last two are refused.
      .head = "head.fc",
      .assumed = "GELU, LayerNorm with an epsilon of 1e-6",
      .has_drop_path = true,
      .has_recompute = true,
      .has_layer_decay = true,
      .takes_transformer_recipe = true,
      .rename = RenameTransformersTensors,
      .make = [](const Architecture& architecture, const NormOptions& norm)
          -> std::shared_ptr<Backbone> { return std::make_shared<ConvNext>(architecture, norm); },
      .matches =
          [](const Architecture& architecture, const Value& tensors) {
            return HaveSameTensors(ConvNextConfig::Of(architecture.settings), ShapeOf(tensors));
          },
      .detect =
          [](const Value& tensors, const Architecture* named) {
            return named != nullptr ? *named : Describe(ShapeOf(tensors).Settings());
          },
      .describe = Describe,
      .read_config = ReadConfig};
  return kFamily;
}

}  // namespace lockstep
