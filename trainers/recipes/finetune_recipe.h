#ifndef LOCKSTEP_TRAINERS_RECIPES_FINETUNE_RECIPE_H_
#define LOCKSTEP_TRAINERS_RECIPES_FINETUNE_RECIPE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "models/vision/image_size.h"
#include "trainers/optim/schedule.h"

namespace lockstep {

// The settings that the user gave. The flags of the same names say what each means.
struct FinetuneChoices {
  // Fills what is unset from the flags of the run that is resumed, which so keeps its recipe.
  void TakeFrom(const Value& saved_flags);

  std::optional<bool> adamw, cos;
  std::optional<int64_t> epochs, batch_size, warmup_epoch, eval_freq;
  std::optional<std::vector<int64_t>> schedule;
  std::optional<double> lr, weight_decay, layer_decay, crop_min;
  std::optional<ResizeMode> resize;
};

// What the recipe depends on, besides the user's choices.
struct FinetuneFacts {
  bool follows_script = true;             // It starts from no weights, or from torchvision's.
  bool takes_transformer_recipe = false;  // This and the next are as in BackboneFamily.
  bool has_layer_decay = false;
  int64_t feature_size = 768;
  double kernel_rms = 0.05;               // It is as BackboneFile::KernelRms returns it.
  ResizeMode resize = ResizeMode::kCrop;  // It is the model's own.
  bool keeps_resize = false;              // The run is resumed, or only evaluates.
  int64_t images = 1;
  int64_t nodes = 1;
  std::optional<int64_t> global_batch_size;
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
  std::optional<double> crop_min;
  bool drops_last;
  // If this is set, the model and the training views take it. Otherwise the views are cropped.
  std::optional<ResizeMode> resize;
  int64_t eval_freq;
  int64_t epochs_per_checkpoint;
  bool caches_images;  // The set is small, so that its images are decoded once.
  // Each says what was chosen from the data or the model, and why.
  std::vector<std::string> reasons;
};

// The script's recipe is that of PyTorch's ImageNet example. The other follows the size of the
// data and of the model.
FinetuneRecipe ChooseRecipe(const FinetuneChoices& given, const FinetuneFacts& facts);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RECIPES_FINETUNE_RECIPE_H_
