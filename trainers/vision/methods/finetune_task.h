#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_TASK_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_TASK_H_

#include "trainers/vision/classifier_setup.h"
#include "trainers/vision/methods/finetune_method.h"

namespace lockstep {

// What the user asked of fine-tuning. What is left unset is worked out from the files.
struct FinetuneRequest {
  const Architecture* architecture = nullptr;
  ClassifierRequest classifier;
  FinetuneOptions method;
  ViewRecipe view;
  int micro_batches = 1;
  double max_grad_norm = 0;
  bool drops_last = false;
  // A ViT takes these in place of the options' own, if they are set.
  std::optional<double> vit_lr;
  std::optional<double> vit_layer_decay;
};

TaskFactory Finetuning(const ImageOptions& options, const FinetuneRequest& request);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_TASK_H_
