#ifndef LOCKSTEP_MODELS_VISION_RESNET_NAMES_H_
#define LOCKSTEP_MODELS_VISION_RESNET_NAMES_H_

#include "models/io/value.h"

namespace lockstep {

// Gives torchvision's names to the tensors of any ResNet that is in transformers' layout, or whose
// children were put in a Sequential. Their prefix stays.
void RenameResNetTensors(Value::Dict& state);

// Returns the name in transformers' ResNetModel of a tensor that is not the classifier's.
std::string TransformersResNetName(const std::string& name);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_RESNET_NAMES_H_
