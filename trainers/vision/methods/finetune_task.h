#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_TASK_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_TASK_H_

#include "trainers/recipes/finetune_recipe.h"
#include "trainers/recipes/tuning.h"
#include "trainers/vision/classifier_setup.h"
#include "trainers/vision/methods/finetune_method.h"

namespace lockstep {

// What the user asked of fine-tuning. What is left unset is worked out from the files.
struct FinetuneRequest {
  const Architecture* architecture = nullptr;
  ClassifierRequest classifier;
  FinetuneChoices choices;
  TuningChoices tuning;
  bool follows_script = true;
  bool keeps_classifier = false;  // The weights' own is kept if it has the size that is needed.
  MixingOptions mixing;
  ViewRecipe view;
  int micro_batches = 1;
  double max_grad_norm = 0;
};

TaskFactory Finetuning(const ImageOptions& options, const FinetuneRequest& request);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_TASK_H_
