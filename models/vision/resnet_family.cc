#include <algorithm>

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/vision/config_checks.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "models/vision/resnet.h"
#include "models/vision/resnet_names.h"

namespace lockstep {
namespace {

const std::vector<ResNetConfig>& Configs() {
  static const std::vector<ResNetConfig> kAll = {
      {"resnet18", {2, 2, 2, 2}},
      {"resnet34", {3, 4, 6, 3}},
      {"resnet50", {3, 4, 6, 3}, true},
      {"resnet101", {3, 4, 23, 3}, true},
      {"resnet152", {3, 8, 36, 3}, true},
      {"resnext50_32x4d", {3, 4, 6, 3}, true, 32, 4},
      {"resnext101_32x8d", {3, 4, 23, 3}, true, 32, 8},
      {"resnext101_64x4d", {3, 4, 23, 3}, true, 64, 4},
      {"wide_resnet50_2", {3, 4, 6, 3}, true, 1, 128},
      {"wide_resnet101_2", {3, 4, 23, 3}, true, 1, 128},
      {.name = "resnet50w2x", .depths = {3, 4, 6, 3}, .bottleneck = true, .width = 128},
      {.name = "resnet18_cifar", .depths = {2, 2, 2, 2}, .small_stem = true},
      {.name = "resnet8_cifar", .depths = {1, 1, 1}, .width = 16, .small_stem = true},
  };
  return kAll;
}

ResNetConfig ConfigOf(const Architecture& architecture) {
  return ResNetConfig::Of(architecture.settings);
}

Architecture ArchitectureOf(const ResNetConfig& config, const BackboneFamily* family) {
  const auto known =
      std::ranges::find(Configs(), ToJson(config.Settings()),
                        [](const ResNetConfig& each) { return ToJson(each.Settings()); });
  const std::string name = known == Configs().end() ? "resnet" : known->name;
  return {.name = name,
          .feature_dim = (config.width << (config.depths.size() - 1)) * config.expansion(),
          .input = {.image_size = Size::Square(config.small_stem ? 32 : 224)},
          .family = family,
          .settings = config.Settings(),
          .caveat = name == "resnet18_cifar"
                        ? "its 3x3 stem is assumed to have a padding of 1 and no pooling after it. "
                          "If it was trained otherwise, as solo-learn does with a padding of 2, "
                          "its features will be wrong"
                        : ""};
}

std::vector<Architecture> Architectures(const BackboneFamily* family) {
  std::vector<Architecture> all;
  for (const ResNetConfig& config : Configs()) all.push_back(ArchitectureOf(config, family));
  return all;
}

Architecture Describe(const Value& settings) {
  return ArchitectureOf(ResNetConfig::Of(settings), &ResNetFamily());
}

std::optional<Architecture> ReadConfig(const Value& config) {
  const auto named =
      std::ranges::find(Configs(), config.Or("architecture", "").AsString(), &ResNetConfig::name);
  if (named != Configs().end()) {
    RequireModelArguments(config, {});
    RequireSetting(config, "global_pool", "avg");
    return Describe(named->Settings());
  }
  if (config.Or("model_type", "").AsString() != "resnet") return std::nullopt;
  RequireSetting(config, "hidden_act", "relu");
  RequireSetting(config, "num_channels", 3);
  RequireSetting(config, "downsample_in_first_stage", false);
  RequireSetting(config, "downsample_in_bottleneck", false);
  const bool basic = config.Or("layer_type", "").AsString() == "basic";
  if (!basic) RequireSetting(config, "layer_type", "bottleneck");
  Value settings =
      ResNetConfig{.bottleneck = !basic, .width = ConfigSize(config, "embedding_size", 64, 1, 1024)}
          .Settings();
  settings.Set("depths", config.Or("depths", Value::List{3, 4, 6, 3}));
  const ResNetConfig resnet = ResNetConfig::Of(settings);
  Value::List sizes;
  for (size_t stage = 0; stage < resnet.depths.size(); ++stage)
    sizes.emplace_back((resnet.width << stage) * resnet.expansion());
  RequireSetting(config, "hidden_sizes", sizes);
  return Describe(settings);
}

std::shared_ptr<Backbone> Make(const Architecture& architecture, const NormOptions& norm) {
  return std::make_shared<ResNet>(architecture, ConfigOf(architecture), norm);
}

bool Matches(const Architecture& architecture, const Value& tensors) {
  const ResNetConfig config = ConfigOf(architecture);
  const auto has_shape = [&](const char* name, const std::vector<int64_t>& shape) {
    return tensors.Find(name) != nullptr && tensors.At(name).AsTensor().sizes() == shape;
  };
  const auto has_block = [&](size_t stage, int block) {
    return tensors.Find(absl::StrCat("layer", stage + 1, ".", block, ".conv1.weight")) != nullptr;
  };
  for (size_t stage = 0; stage < config.depths.size(); ++stage) {
    const int depth = config.depths[stage];
    if (!has_block(stage, depth - 1) || has_block(stage, depth)) return false;
  }
  const int64_t kernel = config.small_stem ? 3 : 7;
  const int64_t per_group = config.width * config.width_per_group / 64;
  return !has_block(config.depths.size(), 0) &&
         config.bottleneck == (tensors.Find("layer1.0.conv3.weight") != nullptr) &&
         has_shape("conv1.weight", {config.width, 3, kernel, kernel}) &&
         has_shape("layer1.0.conv2.weight", {per_group * config.groups, per_group, 3, 3});
}

Architecture Detect(const Value& tensors, const Architecture* named) {
  if (named != nullptr) return *named;
  for (const Architecture& architecture : ResNetFamily().architectures) {
    if (Matches(architecture, tensors)) return architecture;
  }
  throw InputError("its ResNet is none of the architectures that Lockstep knows");
}

std::vector<NormCall> NormCalls(const Architecture& architecture, int64_t images, Size size,
                                NormCall like) {
  const ResNetConfig config = ConfigOf(architecture);
  std::vector<NormCall> calls;
  const auto add = [&](int64_t channels, bool relu, bool residual = false) {
    like.shape = {images, channels, size.height, size.width};
    like.relu = relu;
    like.residual = residual;
    calls.push_back(like);
  };
  const auto halve = [&] { size = {(size.width + 1) / 2, (size.height + 1) / 2}; };

  int64_t in = config.width;
  if (!config.small_stem) halve();
  add(in, /*relu=*/true);
  if (!config.small_stem) halve();
  for (size_t stage = 0; stage < config.depths.size(); ++stage) {
    const int64_t planes = config.width << stage;
    const int64_t out = planes * config.expansion();
    const int64_t inner = config.bottleneck ? config.BottleneckWidth(planes) : out;
    for (int block = 0; block < config.depths[stage]; ++block) {
      const bool strided = stage > 0 && block == 0;
      if (config.bottleneck) add(inner, /*relu=*/true);
      if (strided) halve();
      add(inner, /*relu=*/true);
      if (strided || in != out) add(out, /*relu=*/false);
      add(out, /*relu=*/true, /*residual=*/true);
      in = out;
    }
  }
  return calls;
}

}  // namespace

const BackboneFamily& ResNetFamily() {
  static const BackboneFamily kFamily{
      .name = "ResNet",
      .architectures = Architectures(&kFamily),
      .landmark = "layer1.0.conv1.weight",
      .parts = {"conv1.", "bn1.", "layer"},
      .head = "fc",
      .assumed =
          "torchvision's layers, with ReLU, strides in the 3x3 convolutions and no anti-aliasing",
      .has_batch_norm = true,
      .rename = RenameResNetTensors,
      .make = Make,
      .matches = Matches,
      .detect = Detect,
      .describe = Describe,
      .read_config = ReadConfig,
      .norm_calls = NormCalls};
  return kFamily;
}

}  // namespace lockstep
