#include "trainers/recipes/finetune_recipe.h"

namespace lockstep {
namespace {

double DefaultLr(bool adamw, const FinetuneFacts& facts) {
  if (facts.follows_script) return adamw ? 1e-3 : 0.1;
  if (facts.takes_transformer_recipe) return adamw ? 1e-4 : 1e-3;
  return adamw ? 1e-3 : 1e-2;
}

std::vector<int64_t> EveryThirtyEpochs(int64_t epochs) {
  std::vector<int64_t> milestones = {30, 60, 90};
  for (int64_t epoch = 120; epoch < epochs && epoch < 10'000; epoch += 30)
    milestones.push_back(epoch);
  return milestones;
}

}  // namespace

FinetuneRecipe ChooseRecipe(const FinetuneChoices& given, const FinetuneFacts& facts) {
  const bool tunes = !facts.follows_script;
  const bool adamw = given.adamw.value_or(tunes);
  const int64_t epochs = given.epochs.value_or(tunes ? 10 : 90);
  const bool cosine = given.cos.value_or(tunes && !given.schedule);
  const double warmup_share = given.warmup_epoch ? 1.0 * *given.warmup_epoch / epochs : 0.1;

  return {.adamw = adamw,
          .batch_size = given.batch_size.value_or(tunes ? 32 : 256),
          .schedule = {.base = given.lr.value_or(DefaultLr(adamw, facts)),
                       .epochs = epochs,
                       .cosine = cosine,
                       .milestones = given.schedule.value_or(EveryThirtyEpochs(epochs)),
                       .warmup_epochs = given.warmup_epoch.value_or(0)},
          .warmup_share = tunes && cosine ? std::optional(warmup_share) : std::nullopt,
          .weight_decay = given.weight_decay.value_or(adamw ? 0.05 : 1e-4),
          .layer_decay = facts.has_layer_decay ? given.layer_decay.value_or(tunes ? 0.75 : 1) : 1,
          .label_smoothing =
              given.label_smoothing.value_or(tunes && facts.has_one_class_a_row ? 0.1 : 0),
          .crop_min = tunes ? given.crop_min.value_or(0.5) : given.crop_min,
          .drops_last = tunes};
}

Value::Dict FinetuneRecipe::Flags() const {
  return {{"optimizer", adamw ? "adamw" : "sgd"},
          {"batch_size", batch_size},
          {"epochs", schedule.epochs},
          {"lr", schedule.base},
          {"cos", schedule.cosine},
          {"schedule", Value::List(schedule.milestones.begin(), schedule.milestones.end())},
          {"weight_decay", weight_decay},
          {"layer_decay", layer_decay},
          {"label_smoothing", label_smoothing},
          {"crop_min", crop_min ? Value(*crop_min) : Value()}};
}

}  // namespace lockstep
