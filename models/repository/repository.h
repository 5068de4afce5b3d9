// Finds the model that a user names, of images or of text.

#ifndef LOCKSTEP_MODELS_REPOSITORY_REPOSITORY_H_
#define LOCKSTEP_MODELS_REPOSITORY_REPOSITORY_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/io/hub.h"
#include "models/io/value.h"

namespace lockstep {

// All of these throw InputError.

// If `name` is a run folder, returns its best model, or else its last. Otherwise returns `name`.
std::string ModelOfRun(const std::string& name);

// A model's files, before it is known what they hold.
struct FoundModel {
  // Takes a weights file, a run folder, a model's folder or a name on the hub, and fetches only the
  // config. A name with no owner, such as bert-base-cased, is taken for a file's unless
  // `may_lack_owner`, so that a mistyped path is not sent to the hub.
  FoundModel(const std::string& given, const HubOptions& hub, bool may_lack_owner = false);

  bool is_text() const { return config.Find("vocab_size") != nullptr; }

  // Fetches safetensors or pytorch_model.bin, whole or in shards.
  std::vector<std::filesystem::path> Weights();

  std::string name;
  std::optional<ModelFiles> files;  // A lone weights file has neither this nor a config.
  Value config;
};

// Returns the names of a model's outputs in its config, in the layout of transformers or timm.
std::vector<std::string> LabelNamesIn(const Value& config);

// Returns the entries by which transformers' config names a model's outputs.
Value::Dict LabelEntries(const std::vector<std::string>& names);

Value ReadJsonObject(const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_REPOSITORY_REPOSITORY_H_
