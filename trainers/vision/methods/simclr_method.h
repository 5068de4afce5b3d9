// SimCLR: Chen et al. (2020), with the recipe of lightly's benchmark.

#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_SIMCLR_METHOD_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_SIMCLR_METHOD_H_

#include "trainers/vision/image_method.h"

namespace lockstep {

struct SimclrOptions {
  const Architecture* architecture = nullptr;
  int64_t dim = 128;  // C, the dimension of the projections.
  int64_t hidden_dim = 2048;
  double temperature = 0.1;
  // If this is set, it adapts trained weights: with gentle views, and AdamW at --lr for the
  // backbone and at this rate for the head.
  std::optional<double> adamw_head_lr;
  std::optional<double> vit_lr;  // A ViT then takes this in place of --lr.
};

MethodSpec SimclrSpec(const SimclrOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_SIMCLR_METHOD_H_
