#ifndef LOCKSTEP_TRAINERS_VISION_PRETRAINING_H_
#define LOCKSTEP_TRAINERS_VISION_PRETRAINING_H_

#include "trainers/vision/eval/knn.h"
#include "trainers/vision/image_setup.h"

namespace lockstep {

// Returns the factory of an image task that scores the method's backbone by kNN or, without labels,
// watches it for collapse.
TaskFactory Pretraining(const ImageOptions& options, const KnnOptions& knn, const MethodSpec& spec);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_PRETRAINING_H_
