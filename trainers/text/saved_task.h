#ifndef LOCKSTEP_TRAINERS_TEXT_SAVED_TASK_H_
#define LOCKSTEP_TRAINERS_TEXT_SAVED_TASK_H_

#include <optional>
#include <string>

#include "models/io/value.h"
#include "trainers/data/text/pair_columns.h"

namespace lockstep {

// What a model was trained for, as its folder and its checkpoints keep it under kTextTaskKey.
struct SavedTask {
  // Takes a config.json, or a checkpoint's task. Returns nothing for plain NLI. Throws InputError.
  static std::optional<SavedTask> In(const Value& holder);

  bool is_plain_nli() const { return scheme.kind == TargetKind::kNli && scheme.words.empty(); }
  Value ToValue() const;
  // Fills in what the user has left unsaid, if that agrees with the rest. Returns whether the
  // text's column is now a saved one.
  bool Complete(PairFormat& format, bool kind_is_given) const;

  LabelScheme scheme;
  std::optional<std::string> text_column;  // It is set if a row has one text.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_SAVED_TASK_H_
