#include "trainers/recipes/text_recipe.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "trainers/optim/schedule.h"
#include "trainers/recipes/tuning.h"

namespace lockstep {

namespace {

constexpr int64_t kUsualEpochs = 3;

// Wider models need lower rates: this gives 1.1e-4 for MiniLM, and 2.6e-5 for a large model.
double LrForWidth(int64_t hidden_size) {
  constexpr double kBaseLr = 4e-5, kBaseSize = 768, kMostLr = 3e-4;
  const double lr = kBaseLr * std::pow(kBaseSize / static_cast<double>(hidden_size), 1.5);
  return std::min(kMostLr, std::ceil(lr * 1e6) / 1e6);
}

}  // namespace

void TextChoices::TakeFrom(const Value& saved_flags) {
  TakeSaved(saved_flags, "learning_rate", learning_rate);
  TakeSaved(saved_flags, "epochs", epochs);
}

TextRecipe ChooseRecipe(const TextChoices& given, const TextFacts& facts) {
  const int64_t batch = facts.global_batch_size;
  TextRecipe recipe{.learning_rate = given.learning_rate.value_or(facts.is_lstm ? 1e-3 : 1e-5),
                    .epochs = given.epochs.value_or(2),
                    .plain_adam = facts.is_lstm};
  if (!facts.follows_script) {
    const int64_t rows = facts.rows_per_epoch;
    const std::optional<int64_t> epochs =
        given.total_step > 0 ? (given.total_step * batch + rows - 1) / rows : given.epochs;
    const TuningLength length(epochs, kUsualEpochs,
                              static_cast<double>(rows) / static_cast<double>(batch));
    recipe.epochs = length.epochs;
    recipe.epochs_per_evaluation = length.epochs_per_evaluation;
    if (!length.reason.empty()) recipe.reasons.push_back(length.reason);
  }
  if (!facts.follows_script && !given.learning_rate && !facts.is_lstm) {
    recipe.learning_rate = LrForWidth(facts.hidden_size);
    recipe.reasons.push_back(absl::StrCat("the learning rate is ", recipe.learning_rate,
                                          ", for a hidden size of ", facts.hidden_size));
  }

  const int64_t steps_of_epochs =
      std::max<int64_t>(1, facts.rows_per_epoch * recipe.epochs / batch);
  recipe.total_steps = given.total_step > 0 ? given.total_step : steps_of_epochs;
  recipe.warmup_steps = given.warmup_steps > 0 ? given.warmup_steps
                        : facts.is_lstm        ? 0
                                               : recipe.total_steps / 10;
  return recipe;
}

TextRecipe ChooseEmbedderRecipe(const TextChoices& given, int64_t steps_per_epoch,
                                int64_t hidden_size) {
  constexpr int64_t kLeastUpdates = 200, kMostEpochs = 10;
  const int64_t epochs =
      std::min(kMostEpochs, (kLeastUpdates + steps_per_epoch - 1) / steps_per_epoch);
  TextRecipe recipe{.learning_rate = given.learning_rate.value_or(LrForWidth(hidden_size) / 2),
                    .epochs = given.epochs.value_or(epochs)};
  recipe.total_steps = recipe.epochs * steps_per_epoch;
  recipe.warmup_steps =
      given.warmup_steps >= 0 ? given.warmup_steps : (recipe.total_steps + 9) / 10;

  if (!given.epochs && epochs > 1)
    recipe.reasons.push_back(absl::StrCat("training for ", epochs, " epochs, as one has only ",
                                          steps_per_epoch, " updates"));
  if (!given.learning_rate)
    recipe.reasons.push_back(absl::StrCat("the learning rate is ", recipe.learning_rate,
                                          ", for a hidden size of ", hidden_size));
  return recipe;
}

double TextRecipe::LrAt(int64_t step) const {
  if (plain_adam && step >= warmup_steps) return learning_rate;
  return learning_rate * LinearRiseAndFall(step, warmup_steps, total_steps);
}

}  // namespace lockstep
