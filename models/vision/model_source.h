#ifndef LOCKSTEP_MODELS_VISION_MODEL_SOURCE_H_
#define LOCKSTEP_MODELS_VISION_MODEL_SOURCE_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/io/hub.h"
#include "models/vision/backbone.h"

namespace lockstep {

// The weights that a user's name for a model leads to, and what the files beside them say.
struct ModelSource {
  std::string name;  // As the user gave it or, for a run folder, its checkpoint.
  std::filesystem::path weights;
  std::optional<Architecture> architecture;
  std::vector<std::string> classes;
  Value training_flags;  // An export keeps those that say how images are read.
};

// Takes a weights file; a run folder, for its best checkpoint; or a folder or a name on the hub in
// the layout of timm or transformers. A model that is not supported is refused before its weights
// are fetched. Throws InputError.
ModelSource FindModel(const std::string& name,
                      const HubOptions& hub = HubOptions::FromEnvironment(CurrentEnvironment()));

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_VISION_MODEL_SOURCE_H_
