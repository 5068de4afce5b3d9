#include "models/vision/resnet.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "models/layers/dense.h"
#include "models/ops/pooling.h"
#include "models/vision/config_checks.h"

namespace lockstep {

ResNetConfig ResNetConfig::Of(const Value& settings) {
  ResNetConfig config{.bottleneck = settings.At("bottleneck").AsBool(),
                      .groups = ConfigSize(settings, "groups", {}, 1, 1024),
                      .width_per_group = ConfigSize(settings, "width_per_group", {}, 1, 1024),
                      .width = ConfigSize(settings, "width", {}, 1, 1024),
                      .small_stem = settings.At("small_stem").AsBool()};
  for (const Value& depth : settings.At("depths").AsList()) {
    config.depths.push_back(static_cast<int>(ConfigSize(Value(), "depths", depth, 1, 1000)));
  }
  if (config.depths.empty() || config.depths.size() > 4)
    throw InputError("its depths must have 1 to 4 stages");
  return config;
}

Value ResNetConfig::Settings() const {
  return Value::Dict{{"depths", Value::List(depths.begin(), depths.end())},
                     {"bottleneck", bottleneck},
                     {"groups", groups},
                     {"width_per_group", width_per_group},
                     {"width", width},
                     {"small_stem", small_stem}};
}

ResNet::ResNet(const Architecture& architecture, const ResNetConfig& config,
               const NormOptions& norm)
    : Backbone(architecture), config_(config), kernels_(norm.kernels) {
  int64_t channels = config.width;
  stem_ = ConvUnit(
      *this, "conv1", "bn1",
      config.small_stem ? ConvUnit::Shape{3, channels, 3} : ConvUnit::Shape{3, channels, 7, 2},
      norm);
  for (size_t stage = 0; stage < config.depths.size(); ++stage) {
    Module& layer = Submodule(*this, "layer" + std::to_string(stage + 1));
    const int64_t planes = config.width << stage;
    for (int i = 0; i < config.depths[stage]; ++i) {
      const int64_t stride = stage > 0 && i == 0 ? 2 : 1;
      blocks_.push_back(
          MakeBlock(Submodule(layer, std::to_string(i)), channels, planes, stride, norm));
      channels = planes * config.expansion();
    }
  }
}

ResNet::Block ResNet::MakeBlock(Module& parent, int64_t in, int64_t planes, int64_t stride,
                                const NormOptions& norm) const {
  const int64_t out = planes * config_.expansion();
  std::vector<ConvUnit::Shape> shapes = {{in, out, 3, stride}, {out, out, 3}};
  if (config_.bottleneck) {
    const int64_t groups = config_.groups;
    const int64_t width = config_.BottleneckWidth(planes);
    shapes = {{in, width, 1}, {width, width, 3, stride, groups}, {width, out, 1}};
  }
  Block block;
  for (const ConvUnit::Shape& shape : shapes) {
    const std::string number = std::to_string(block.units.size() + 1);
    block.units.emplace_back(parent, "conv" + number, "bn" + number, shape, norm);
  }
  if (stride != 1 || in != out) {
    block.downsample =
        ConvUnit(Submodule(parent, "downsample"), "0", "1", {in, out, 1, stride}, norm);
  }
  return block;
}

at::Tensor ResNet::Features(const at::Tensor& images) {
  at::Tensor x =
      stem_(kernels_.NormalizePixels(images, stem_.dtype(), architecture().input.normalization),
            {.activation = Activation::kRelu});
  if (!config_.small_stem) x = MaxPool(x);
  for (const Block& block : blocks_) {
    const at::Tensor identity = block.downsample ? (*block.downsample)(x, {}) : x;
    for (size_t i = 0; i + 1 < block.units.size(); ++i)
      x = block.units[i](x, {.activation = Activation::kRelu});
    x = block.units.back()(x, {identity, Activation::kRelu});
  }
  return MeanOfPixels(x);
}

}  // namespace lockstep
