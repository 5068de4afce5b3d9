#ifndef LOCKSTEP_TRAINERS_RECIPES_TEXT_RECIPE_H_
#define LOCKSTEP_TRAINERS_RECIPES_TEXT_RECIPE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// The settings that the user gave. The flags of the same names say what each means.
struct TextChoices {
  // Fills what is unset from the flags of the run that is resumed, which so keeps its recipe.
  void TakeFrom(const Value& saved_flags);

  std::optional<double> learning_rate;
  std::optional<int64_t> epochs;
  int64_t total_step = -1;
  int64_t warmup_steps = -1;
};

// What the recipe depends on, besides the user's choices.
struct TextFacts {
  bool follows_script = true;  // The task is NLI.
  bool is_lstm = false;
  int64_t rows_per_epoch = 1;
  int64_t global_batch_size = 1;
  int64_t hidden_size = 768;
};

struct TextRecipe {
  double LrAt(int64_t step) const;

  double learning_rate;
  int64_t epochs;
  int64_t total_steps;
  int64_t warmup_steps;
  bool plain_adam;  // If this is set, the learning rate stays constant after the warm-up.
  int64_t epochs_per_evaluation = 1;
  // Each says what was chosen from the data or the model, and why.
  std::vector<std::string> reasons;
};

// The script's recipes are those of ANLI's training.py. The other follows the size of the data and
// of the model.
TextRecipe ChooseRecipe(const TextChoices& given, const TextFacts& facts);

// For a base model and a large set, it has the rate and the length of sentence-transformers' NLI
// script.
TextRecipe ChooseEmbedderRecipe(const TextChoices& given, int64_t steps_per_epoch,
                                int64_t hidden_size);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RECIPES_TEXT_RECIPE_H_
