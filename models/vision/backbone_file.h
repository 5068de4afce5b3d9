// Finds the backbone in a weights file: a checkpoint of an image trainer, or of another program,
// or a bare network from torchvision, timm or transformers.

#ifndef LOCKSTEP_MODELS_VISION_BACKBONE_FILE_H_
#define LOCKSTEP_MODELS_VISION_BACKBONE_FILE_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/value.h"
#include "models/vision/backbone.h"
#include "models/weights/weights_file.h"

namespace lockstep {

struct BackboneFile {
  // `wanted_prefix`, such as "encoder_k", overrides the choice. By default it is as
  // PreferredNetworks says. Throws an InputError that names the file.
  explicit BackboneFile(const std::filesystem::path& path, std::string_view wanted_prefix = "")
      : BackboneFile(WeightsFile(path), wanted_prefix) {}
  explicit BackboneFile(WeightsFile weights, std::string_view wanted_prefix = "");

  // Works it out from the tensors' names and shapes. Throws InputError if none fits.
  const Architecture& DetectArchitecture() const;

  // Logs which network was taken, if there was a choice, and what is assumed of another program's.
  void Announce(const Architecture& architecture) const;

  // Gives `network` the file's backbone, and leaves its head alone. Throws InputError.
  void LoadInto(const Backbone& network) const;

  // Returns false for group and instance norm.
  bool HasBatchNorm() const;
  // Throws InputError unless HasBatchNorm() is as expected.
  void RequireNorm(bool batch_norm) const;

  WeightsFile file;
  const BackboneFamily* family = nullptr;
  Value::Dict model;     // The whole state dictionary, unwrapped.
  std::string prefix;    // The backbone's prefix within it, which is empty or ends in a dot.
  Value::Dict backbone;  // The tensors under that prefix, without the head.
  std::vector<std::string> others;  // The prefixes of the file's other backbones.
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_BACKBONE_FILE_H_
