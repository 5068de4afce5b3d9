// Trains a backbone to give a frozen teacher's features, with no labels.
#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_DISTILL_METHOD_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_DISTILL_METHOD_H_

#include "trainers/vision/image_method.h"
#include "trainers/vision/methods/mixing.h"

namespace lockstep {

struct DistillOptions {
  const Architecture* architecture = nullptr;
  std::optional<int> teacher_size;  // By default, the student's image size, in whole patches.
  MixingOptions mixing;
};

// Without a teacher in its context, it distils an untrained copy of the student's architecture.
MethodSpec DistillSpec(const DistillOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_DISTILL_METHOD_H_
