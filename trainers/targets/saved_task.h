#ifndef LOCKSTEP_TRAINERS_TARGETS_SAVED_TASK_H_
#define LOCKSTEP_TRAINERS_TARGETS_SAVED_TASK_H_

#include <optional>
#include <string>

#include "models/io/value.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {

// What a model was trained for, and on. Checkpoints, model folders and exports keep it, so that
// every program uses a model as it was trained.
struct SavedTask {
  // Takes a config.json, or a checkpoint's task. Returns nothing for another program's model, and
  // for one that an earlier release trained on images or plain NLI. Throws InputError.
  static std::optional<SavedTask> In(const Value& holder);

  // Returns the entries for such a holder: kTaskKey, and transformers' problem_type.
  Value::Dict Entries() const;

  // Returns the column that the flag named in training, or "". A column that was given by its
  // number is left out, as that would mean another one in another file.
  std::string Column(const char* flag) const;
  bool has_single_text() const { return !inputs.Or("text_column", {}).IsNone(); }
  // NLI has no query, so its models keep the default for whatever they are trained on next.
  bool has_query_first() const {
    return inputs.Or("query_first", scheme.kind == TargetKind::kNli).AsBool();
  }

  LabelScheme scheme;
  Value inputs = Value::Dict();  // The flags that say how the data was read, by name.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TARGETS_SAVED_TASK_H_
