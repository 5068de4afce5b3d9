#ifndef LOCKSTEP_MODELS_VISION_RESNET_H_
#define LOCKSTEP_MODELS_VISION_RESNET_H_

#include <torch/nn/module.h>

#include <memory>
#include <vector>

#include "models/layers/conv_unit.h"
#include "models/ops/kernels.h"
#include "models/vision/backbone.h"

namespace lockstep {

struct ResNetConfig {
  std::string name;
  std::vector<int> depths;  // The number of blocks in each stage.
  bool bottleneck = false;
  int64_t groups = 1;            // The groups of a bottleneck's 3x3 convolution.
  int64_t width_per_group = 64;  // The channels in each of those, in a stage of 64 planes.
  int64_t width = 64;            // The channels of the stem and the planes of the first stage.
  bool small_stem = false;       // The stem is 3x3 with stride 1, and has no max-pool.

  // These convert from and to Architecture::settings. The first throws InputError.
  static ResNetConfig Of(const Value& settings);
  Value Settings() const;

  int64_t expansion() const { return bottleneck ? 4 : 1; }
  int64_t BottleneckWidth(int64_t planes) const { return planes * width_per_group / 64 * groups; }
};

// torchvision's ResNet, with its tensor names and initialisation, in channels-last memory.
class ResNet final : public Backbone {
 public:
  ResNet(const Architecture& architecture, const ResNetConfig& config, const NormOptions& norm);

  at::Tensor Features(const at::Tensor& images) override;

 private:
  struct Block {
    std::vector<ConvUnit> units;
    std::optional<ConvUnit> downsample;
  };

  Block MakeBlock(Module& parent, int64_t in, int64_t planes, int64_t stride,
                  const NormOptions& norm) const;
  ResNetConfig config_;
  Kernels kernels_;
  ConvUnit stem_;
  std::vector<Block> blocks_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_RESNET_H_
