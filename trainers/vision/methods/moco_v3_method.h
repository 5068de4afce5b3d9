// MoCo v3: Chen, Xie and He (2021), as their main_moco.py trains it.
#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_MOCO_V3_METHOD_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_MOCO_V3_METHOD_H_

#include "trainers/vision/image_method.h"

namespace lockstep {

struct MocoV3Options {
  const Architecture* architecture = nullptr;
  int64_t dim = 256;
  int64_t hidden_dim = 4096;
  double momentum = 0.99;
  bool momentum_rises = false;  // It goes to 1 along half a cosine.
  double temperature = 1;
  bool freezes_patches = false;
  bool adamw = false;  // Otherwise the optimizer is LARS.
};

MethodSpec MocoV3Spec(const MocoV3Options& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_MOCO_V3_METHOD_H_
