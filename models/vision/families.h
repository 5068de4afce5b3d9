// The table of backbone families.

#ifndef LOCKSTEP_MODELS_VISION_FAMILIES_H_
#define LOCKSTEP_MODELS_VISION_FAMILIES_H_

#include <string_view>
#include <vector>

#include "models/vision/backbone.h"
#include "models/vision/image_size.h"

namespace lockstep {

std::vector<const BackboneFamily*> BackboneFamilies();

// Returns the names by which users know their networks, for a message.
std::string FamilyNames();

// These also take EMAN's spellings, which end in "_encoder" or "_cls". For an unknown name the
// first returns null, and the second throws an InputError that lists the choices.
const Architecture* ArchitectureNamed(std::string_view name);
const Architecture& FindArchitecture(std::string_view name);

// torchvision's ResNets, ResNeXts and Wide ResNets, EMAN's resnet50w2x, and two small networks for
// images of 32 pixels.
const BackboneFamily& ResNetFamily();

// timm's plain ViTs, its DINOv2 with and without registers, and DINO's.
const BackboneFamily& VitFamily();

// DINOv3's ViTs, which have rotary positions.
const BackboneFamily& Dinov3Family();

// ConvNeXt and its V2, from atto up.
const BackboneFamily& ConvNextFamily();

// EfficientNet B0 to B7 and MobileNetV3, also as timm has them from TensorFlow.
const BackboneFamily& EfficientNetFamily();

// Returns the architecture at this image size. Throws InputError if its patches do not divide that.
Architecture AtImageSize(Architecture architecture, Size size);

// Returns what a checkpoint stores of an architecture.
Value StoreArchitecture(const Architecture& architecture);

// Throws InputError.
Architecture RestoreArchitecture(const Value& stored);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_FAMILIES_H_
