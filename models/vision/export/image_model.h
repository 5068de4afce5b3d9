// Writes an image model for timm, transformers or ONNX Runtime.
#ifndef LOCKSTEP_MODELS_VISION_EXPORT_IMAGE_MODEL_H_
#define LOCKSTEP_MODELS_VISION_EXPORT_IMAGE_MODEL_H_

#include <filesystem>
#include <string>
#include <vector>

#include "models/io/output.h"
#include "models/io/value.h"
#include "models/vision/backbone_file.h"
#include "models/vision/export/onnx_int8.h"

namespace lockstep {

// A backbone with its classifier, if it has one, in float32 and for one image size.
struct ImageModel {
  // A ViT's position table is resized to the architecture's image size. Throws InputError.
  ImageModel(const BackboneFile& file, Architecture for_export);

  // Returns whether its ONNX file in int8 takes the ranges of a Calibration.
  bool is_calibrated() const;

  // Each throws InputError if its format has no such network.
  std::string Onnx(const OnnxInt8* int8 = nullptr) const;
  struct Folder {
    Value::Dict tensors;
    Value::Dict config;
    Value::Dict preprocessor;  // Only transformers has this file.
  };
  Folder ForTimm() const;
  Folder ForTransformers() const;

  // Writes model.safetensors and the configs to an output of FilesOfExport.
  void Write(const Folder& folder, const std::filesystem::path& path, Output& output) const;

  Architecture architecture;
  Value::Dict tensors;  // They are the backbone's.
  Value::Dict classifier;
  std::vector<std::string> classes;  // There is a name, or else a number, for each output.
  Value::Dict task;                  // As BackboneFile has it.
  Value::Dict reading_flags;         // As BackboneFile::ReadingFlags returns them.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_EXPORT_IMAGE_MODEL_H_
