#ifndef LOCKSTEP_TRAINERS_RECIPES_TEXT_RECIPE_H_
#define LOCKSTEP_TRAINERS_RECIPES_TEXT_RECIPE_H_

#include <cstdint>
#include <optional>

namespace lockstep {

// The settings that the user gave. The flags of the same names say what each means.
struct TextChoices {
  std::optional<double> learning_rate;
  std::optional<int64_t> epochs;
  int64_t total_step = -1;
  int64_t warmup_steps = -1;
};

// What the recipe depends on, besides the user's choices.
struct TextFacts {
  bool is_nli = true;
  bool is_lstm = false;
  int64_t rows_per_epoch = 1;
  int64_t global_batch_size = 1;
};

struct TextRecipe {
  double LrAt(int64_t step) const;

  double learning_rate;
  int64_t epochs;
  int64_t total_steps;
  int64_t warmup_steps;
  bool plain_adam;  // If this is set, the learning rate stays constant after the warm-up.
};

// NLI has the recipes of ANLI's training.py. The other tasks have the learning rate and the epochs
// of transformers' Trainer.
TextRecipe ChooseRecipe(const TextChoices& given, const TextFacts& facts);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RECIPES_TEXT_RECIPE_H_
