// The checkpoint folders of the ANLI scripts: model.pt, optimizer.pt and scheduler.pt.

#ifndef LOCKSTEP_TRAINERS_TEXT_SCRIPT_CHECKPOINT_H_
#define LOCKSTEP_TRAINERS_TEXT_SCRIPT_CHECKPOINT_H_

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/text/model_folder.h"

namespace lockstep {

// ANLI's scripts spare a parameter from weight decay by its name.
bool ScriptsSpareFromDecay(std::string_view name);

// The names of the parameters that decay, and of those that do not.
using DecayGroups = std::array<std::vector<std::string>, 2>;

// Gives `model` the tensors of a model.pt, and the tokenization that they were trained with. Also
// takes another program's checkpoint, such as Lightning's, which keeps the model's tokenization and
// labels. Throws InputError.
void UseScriptWeights(const std::filesystem::path& file, ModelFolder& model);

// Returns the updates that a folder's scheduler has counted, if it has. Throws InputError.
std::optional<int64_t> ScriptUpdates(const std::filesystem::path& folder);

// Returns the folder's optimizer state, renumbered for the parameters `ours`. The numbers in the
// file follow the order of its model's tensors, `theirs`, which versions of transformers disagree
// on. Throws InputError.
Value ScriptOptimizer(const std::filesystem::path& folder, const ModelFolder& theirs,
                      const DecayGroups& ours);

struct ScriptCheckpoint {
  Value::Dict tensors;
  Value optimizer;
  int64_t step;
  double peak_lr;
  double lr;
  Value tokenizer_settings;
  Value::Dict task;  // These are SavedTask::Entries.

  // Returns the names of the files.
  std::vector<std::string> Write(const std::filesystem::path& folder) const;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_SCRIPT_CHECKPOINT_H_
