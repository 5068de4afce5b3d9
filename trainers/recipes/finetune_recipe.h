#ifndef LOCKSTEP_TRAINERS_RECIPES_FINETUNE_RECIPE_H_
#define LOCKSTEP_TRAINERS_RECIPES_FINETUNE_RECIPE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "models/io/value.h"
#include "trainers/optim/schedule.h"

namespace lockstep {

// The settings that the user gave. The flags of the same names say what each means.
struct FinetuneChoices {
  std::optional<bool> adamw, cos;
  std::optional<int64_t> epochs, batch_size, warmup_epoch;
  std::optional<std::vector<int64_t>> schedule;
  std::optional<double> lr, weight_decay, layer_decay, label_smoothing, crop_min;
};

// What the recipe depends on, besides the user's choices.
struct FinetuneFacts {
  bool follows_script = true;             // It starts from no weights, or from torchvision's.
  bool takes_transformer_recipe = false;  // This and the next are as in BackboneFamily.
  bool has_layer_decay = false;
  bool has_one_class_a_row = true;
};

struct FinetuneRecipe {
  // Returns it by the names of the flags, as config.json shows it.
  Value::Dict Flags() const;

  bool adamw;
  int64_t batch_size;
  LrSchedule schedule;
  // If this is set, the learning rate follows a cosine at every step, after a linear warm-up over
  // this share of the run.
  std::optional<double> warmup_share;
  double weight_decay;
  double layer_decay;
  double label_smoothing;
  std::optional<double> crop_min;
  bool drops_last;
};

// The script's recipe is that of PyTorch's ImageNet example. The other suits small data sets.
FinetuneRecipe ChooseRecipe(const FinetuneChoices& given, const FinetuneFacts& facts);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RECIPES_FINETUNE_RECIPE_H_
