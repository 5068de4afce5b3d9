#include "trainers/recipes/text_recipe.h"

#include <algorithm>

#include "trainers/optim/schedule.h"

namespace lockstep {

TextRecipe ChooseRecipe(const TextChoices& given, const TextFacts& facts) {
  const int64_t epochs = given.epochs.value_or(facts.is_nli ? 2 : 3);
  const int64_t steps =
      given.total_step > 0
          ? given.total_step
          : std::max<int64_t>(1, facts.rows_per_epoch * epochs / facts.global_batch_size);
  const double usual_lr = facts.is_nli ? 1e-5 : 5e-5;
  const int64_t usual_warmup = facts.is_lstm ? 0 : steps / 10;
  return {.learning_rate = given.learning_rate.value_or(facts.is_lstm ? 1e-3 : usual_lr),
          .epochs = epochs,
          .total_steps = steps,
          .warmup_steps = given.warmup_steps > 0 ? given.warmup_steps : usual_warmup,
          .plain_adam = facts.is_lstm};
}

double TextRecipe::LrAt(int64_t step) const {
  if (plain_adam && step >= warmup_steps) return learning_rate;
  return learning_rate * LinearRiseAndFall(step, warmup_steps, total_steps);
}

}  // namespace lockstep
