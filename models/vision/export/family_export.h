#ifndef LOCKSTEP_MODELS_VISION_EXPORT_FAMILY_EXPORT_H_
#define LOCKSTEP_MODELS_VISION_EXPORT_FAMILY_EXPORT_H_

#include <string>

#include "distributed/base/input_error.h"
#include "models/io/value.h"
#include "models/onnx/onnx_graph.h"
#include "models/vision/backbone.h"
#include "models/vision/export/onnx_int8.h"

namespace lockstep {

struct TimmNetwork {
  std::string name;
  Value::Dict arguments;  // These make the network of that name this one.
  std::string first_conv;
  bool has_fixed_size;
  Value tensors;
};

struct TransformersNetwork {
  std::string type;
  std::string class_name;  // Its classes' names start with this.
  Value::Dict config;
  Value::Dict tensors;
  std::string classifier = "classifier.";
  bool adds_patch_mean =
      false;  // Its classifier also reads the patches' mean, which gets no weight.
};

// Serves as onnx_features, for a class that derives from OnnxImageLayers.
template <typename Layers>
std::string OnnxFeatures(const Architecture& architecture, Value tensors, OnnxGraph& graph,
                         const OnnxInt8* int8) {
  return Layers(graph, std::move(tensors), int8).Features(architecture);
}

// How the networks of one family are written. It stands apart from BackboneFamily so that no
// trainer links protobuf. Each function throws InputError if its format has no such network.
struct FamilyExport {
  const BackboneFamily* family;
  // If it is set, it fits the tensors and the settings to the architecture's image size.
  void (*fit_to_size)(Architecture& architecture, Value& tensors);
  // Its tensors include the classifier's.
  TimmNetwork (*for_timm)(const Architecture&, Value tensors);
  TransformersNetwork (*for_transformers)(const Architecture&,
                                          Value::Dict tensors);  // It may be null.
  // Adds the network from kOnnxInput on, and returns the name of its features.
  std::string (*onnx_features)(const Architecture&, Value tensors, OnnxGraph& graph,
                               const OnnxInt8*);
  // Fixed ranges for its activations cost little. Hard swish and SiLU need more than a byte's
  // steps.
  bool is_calibrated = false;
};

FamilyExport ResNetExport();
FamilyExport VitExport();
FamilyExport Dinov3Export();
FamilyExport ConvNextExport();
FamilyExport EfficientNetExport();

inline FamilyExport ExportOf(const BackboneFamily& family) {
  for (const FamilyExport& each :
       {ResNetExport(), VitExport(), Dinov3Export(), ConvNextExport(), EfficientNetExport()}) {
    if (each.family == &family) return each;
  }
  throw InputError("a ", family.name, " is exported only as a .pth or .safetensors file");
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EXPORT_FAMILY_EXPORT_H_
