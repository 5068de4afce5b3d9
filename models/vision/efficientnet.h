// EfficientNet (https://arxiv.org/abs/1905.11946) and MobileNetV3
// (https://arxiv.org/abs/1905.02244), with timm's tensor names. Both are stacks of inverted
// residual blocks.

#ifndef LOCKSTEP_MODELS_VISION_EFFICIENTNET_H_
#define LOCKSTEP_MODELS_VISION_EFFICIENTNET_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/layers/conv_unit.h"

namespace lockstep {

// A network of the family, layer by layer.
struct EfficientNetPlan {
  struct Unit {
    std::string parent, convolution,
        norm;  // The first is empty or ends in a dot, and holds the others.
    ConvUnit::Shape shape;
    std::optional<Activation> activation;
  };

  struct Block {
    std::string path;
    // They expand the channels, except in the first stage, then filter each, and project them.
    std::vector<Unit> units;
    int64_t gate = 0;  // If it is positive, a squeeze-and-excitation gate of this width precedes
                       // the last unit.
    bool has_skip = false;
  };

  // Takes the settings of one of the family's architectures.
  explicit EfficientNetPlan(const Value& settings);

  std::vector<Unit> Units() const;
  double norm_epsilon() const { return stem.shape.pads_as_tensorflow ? 1e-3 : 1e-5; }

  Unit stem;
  std::vector<Block> blocks;
  Unit last;
  // MobileNetV3's gates have a ReLU and a hard sigmoid, and its conv_head follows the mean.
  bool is_mobilenet;
  int64_t features;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EFFICIENTNET_H_
