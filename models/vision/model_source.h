#ifndef LOCKSTEP_MODELS_VISION_MODEL_SOURCE_H_
#define LOCKSTEP_MODELS_VISION_MODEL_SOURCE_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/io/hub.h"
#include "models/repository/lora.h"
#include "models/repository/repository.h"
#include "models/vision/backbone.h"

namespace lockstep {

// The weights that a user's name for a model leads to, and what the files beside them say.
struct ModelSource {
  std::string name;  // As the user gave it or, for a run folder, its checkpoint.
  std::vector<std::filesystem::path> weights;  // There is one file, or one for each shard.
  std::optional<Architecture> architecture;
  std::vector<std::string> classes;
  Value training_flags;  // An export keeps those that say how images are read.
  Value config;
  std::optional<LoraAdapter> adapter;
};

// Takes a lone weights file, or a model in the layout of timm or transformers. One that is not
// supported is refused before its weights are fetched. Throws InputError.
ModelSource ImageModelOf(FoundModel found);

inline ModelSource FindModel(
    const std::string& name,
    const HubOptions& hub = HubOptions::FromEnvironment(CurrentEnvironment())) {
  return ImageModelOf(FoundModel(name, hub));
}

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_MODEL_SOURCE_H_
