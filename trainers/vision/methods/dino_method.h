#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_DINO_METHOD_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_DINO_METHOD_H_

#include "models/ssl/dino.h"
#include "trainers/vision/image_method.h"

namespace lockstep {

enum class DinoOptimizer { kAdamW, kSgd, kLars };

// The flags of main_dino.py say what each means.
struct DinoOptions {
  const Architecture* architecture = nullptr;
  int patch_size = 16;
  DinoHeadOptions head;
  MultiCrop crops;
  double momentum_teacher = 0.996;
  double warmup_teacher_temp = 0.04;
  double teacher_temp = 0.04;
  int64_t warmup_teacher_temp_epochs = 0;
  double weight_decay_end = 0.4;
  double min_lr = 1e-6;
  double clip_grad = 3;
  int64_t freeze_last_layer = 1;
  DinoOptimizer optimizer = DinoOptimizer::kAdamW;
  int64_t saveckp_freq = 20;
};

MethodSpec DinoSpec(const DinoOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_DINO_METHOD_H_
