#ifndef LOCKSTEP_TRAINERS_RECIPES_TUNING_H_
#define LOCKSTEP_TRAINERS_RECIPES_TUNING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "models/io/value.h"
#include "trainers/run/report/measures.h"
#include "trainers/targets/label_scheme.h"

// The part of a recipe for learning labels that images and text have in common.

namespace lockstep {

// The settings that the user gave. The flags of the same names say what each means.
struct TuningChoices {
  // Fills what is unset from the flags of the run that is resumed, which so keeps its recipe.
  void TakeFrom(const Value& saved_flags);

  std::optional<bool> fit_head, balance_classes, calibrate;
  std::optional<double> label_smoothing;
  std::optional<std::string> best_by;
  int64_t patience = 0;
};

// What the tuning depends on, besides the user's choices.
struct TuningFacts {
  bool follows_script = true;  // The run has the recipe of a script that it replaces.
  bool has_new_head = true;
  LabelScheme scheme;
  std::vector<int64_t> class_rows;  // They are Target::ClassRows.
};

struct Tuning {
  // Returns it by the names of the flags, as config.json shows it.
  Value::Dict Flags() const;

  bool follows_script = true;
  bool fits_head = false;
  bool balances_classes = false;
  bool calibrates = false;
  double label_smoothing = 0;
  Selection selection;
  std::vector<std::string> reasons;  // Each says what was chosen from the data, and why.
};

// Throws InputError if a choice does not suit the kind of label.
Tuning ChooseTuning(const TuningChoices& given, const TuningFacts& facts);

// How long a small set trains.
struct TuningLength {
  // Chooses `usual_epochs`, or as many more as give a few hundred updates.
  TuningLength(std::optional<int64_t> given_epochs, int64_t usual_epochs, double updates_per_epoch);

  int64_t epochs;
  // Short epochs are evaluated and saved so many at a time, which keeps both a small part of a run.
  int64_t epochs_per_evaluation;
  std::string reason;  // It is empty if the user gave the epochs.
};

// Sets an unset `choice` to the value that a resumed run had for the flag, if it had one.
template <typename T>
void TakeSaved(const Value& saved_flags, const char* flag, std::optional<T>& choice) {
  const Value saved = saved_flags.Or(flag, {});
  if (choice || saved.IsNone()) return;
  if constexpr (std::is_same_v<T, bool>) {
    choice = saved.AsBool();
  } else if constexpr (std::is_same_v<T, std::string>) {
    choice = saved.AsString();
  } else {
    choice = static_cast<T>(saved.AsNumber());
  }
}

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RECIPES_TUNING_H_
