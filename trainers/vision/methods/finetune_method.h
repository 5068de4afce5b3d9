#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_METHOD_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_METHOD_H_

#include <optional>

#include "trainers/targets/target.h"
#include "trainers/vision/image_method.h"
#include "trainers/vision/methods/mixing.h"

namespace lockstep {

// The checkpoint of PyTorch's ImageNet example as it is today, with its scheduler.
extern const CheckpointLayout kFinetuneLayout;

struct FinetuneOptions {
  std::shared_ptr<const Target> target;
  bool from_weights = false;
  bool keeps_classifier = false;  // That of the starting weights is for these classes.
  bool adamw = false;
  double layer_decay = 1;
  double label_smoothing = 0;
  MixingOptions mixing;
  // If this is set, the learning rate follows a cosine at every step, after a linear warm-up over
  // this share of the run.
  std::optional<double> warmup_share;
};

// Trains a backbone and a linear head on labelled images.
std::shared_ptr<ImageMethod> MakeFinetuneMethod(const FinetuneOptions& options,
                                                const MethodContext& context);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_FINETUNE_METHOD_H_
