#ifndef LOCKSTEP_MODELS_VISION_EXPORT_DETECTRON2_H_
#define LOCKSTEP_MODELS_VISION_EXPORT_DETECTRON2_H_

#include <string>
#include <string_view>

namespace lockstep {

// detectron2's name for a tensor of torchvision's ResNet: "layer1.0.bn2.bias" becomes
// "res2.0.conv2.norm.bias".
std::string Detectron2Name(std::string_view name);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EXPORT_DETECTRON2_H_
