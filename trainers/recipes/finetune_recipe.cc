#include "trainers/recipes/finetune_recipe.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "trainers/recipes/tuning.h"

namespace lockstep {
namespace {

constexpr int64_t kUsualEpochs = 10;
constexpr int64_t kMostImagesCached = 20'000;

double DefaultLr(bool adamw, const FinetuneFacts& facts) {
  if (facts.follows_script) return adamw ? 1e-3 : 0.1;
  // A ViT that is wider than the base model needs a lower rate.
  const double for_width = std::min(1.0, 768.0 / static_cast<double>(facts.feature_size));
  if (facts.takes_transformer_recipe) return (adamw ? 1e-4 : 1e-3) * for_width;
  if (!adamw) return 1e-2;
  // Under batch norm only a weight's relative change counts, and AdamW's step is about its rate.
  // Public ResNets' weights differ sevenfold in size, by how they were trained.
  constexpr double kRelativeStep = 0.02, kLeastLr = 1e-4, kMostLr = 1e-2;
  return std::clamp(std::round(kRelativeStep * facts.kernel_rms * 1e4) / 1e4, kLeastLr, kMostLr);
}

std::vector<int64_t> EveryThirtyEpochs(int64_t epochs) {
  std::vector<int64_t> milestones = {30, 60, 90};
  for (int64_t epoch = 120; epoch < epochs && epoch < 10'000; epoch += 30)
    milestones.push_back(epoch);
  return milestones;
}

}  // namespace

void FinetuneChoices::TakeFrom(const Value& saved_flags) {
  TakeSaved(saved_flags, "epochs", epochs);
  TakeSaved(saved_flags, "lr", lr);
  TakeSaved(saved_flags, "crop_min", crop_min);
}

FinetuneRecipe ChooseRecipe(const FinetuneChoices& given, const FinetuneFacts& facts) {
  const bool tunes = !facts.follows_script;
  const bool adamw = given.adamw.value_or(tunes);
  const int64_t batch_size = given.batch_size.value_or(tunes ? 32 : 256);
  const int64_t steps_per_epoch = std::max<int64_t>(
      1, facts.images / facts.global_batch_size.value_or(batch_size * facts.nodes));
  const TuningLength length(tunes ? given.epochs : given.epochs.value_or(90), kUsualEpochs,
                            static_cast<double>(steps_per_epoch));
  const int64_t epochs = length.epochs, epochs_apart = tunes ? length.epochs_per_evaluation : 1;
  const bool cosine = given.cos.value_or(tunes && !given.schedule);
  const double warmup_share = given.warmup_epoch ? 1.0 * *given.warmup_epoch / epochs : 0.1;
  FinetuneRecipe recipe{
      .adamw = adamw,
      .batch_size = batch_size,
      .schedule = {.base = given.lr.value_or(DefaultLr(adamw, facts)),
                   .epochs = epochs,
                   .cosine = cosine,
                   .milestones = given.schedule.value_or(EveryThirtyEpochs(epochs)),
                   .warmup_epochs = given.warmup_epoch.value_or(0)},
      .warmup_share = tunes && cosine ? std::optional(warmup_share) : std::nullopt,
      .weight_decay = given.weight_decay.value_or(adamw ? 0.05 : 1e-4),
      .layer_decay = facts.has_layer_decay ? given.layer_decay.value_or(tunes ? 0.75 : 1) : 1,
      .crop_min = tunes ? given.crop_min.value_or(0.7) : given.crop_min,
      .drops_last = tunes,
      .resize = given.resize,
      .eval_freq = given.eval_freq.value_or(epochs_apart),
      .epochs_per_checkpoint = epochs_apart,
      .caches_images = tunes && facts.images <= kMostImagesCached};

  if (!length.reason.empty()) recipe.reasons.push_back(length.reason);
  if (tunes && !given.lr)
    recipe.reasons.push_back(absl::StrCat("the learning rate is ", recipe.schedule.base,
                                          facts.takes_transformer_recipe
                                              ? ", for a transformer or ConvNeXt of this width"
                                          : adamw ? ", for the size of this model's weights"
                                                  : ", for SGD"));
  if (given.resize) return recipe;
  if (facts.resize == ResizeMode::kPad || (tunes && facts.resize == ResizeMode::kSquash)) {
    recipe.resize = facts.resize;
  } else if (tunes && !facts.keeps_resize) {
    recipe.resize = ResizeMode::kSquash;
    recipe.reasons.emplace_back(
        "images are squashed, so that the model sees the whole of each; --resize can pad or crop "
        "them");
  }
  return recipe;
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
          {"eval_freq", eval_freq},
          {"crop_min", crop_min ? Value(*crop_min) : Value()}};
}

}  // namespace lockstep
