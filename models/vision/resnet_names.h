#ifndef LOCKSTEP_MODELS_VISION_RESNET_NAMES_H_
#define LOCKSTEP_MODELS_VISION_RESNET_NAMES_H_

#include "models/io/value.h"

namespace lockstep {

// Gives torchvision's names to the tensors of any ResNet that is in transformers' layout, or whose
// children were put in a Sequential. Their prefix stays.
void RenameResNetTensors(Value::Dict& state);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_RESNET_NAMES_H_
