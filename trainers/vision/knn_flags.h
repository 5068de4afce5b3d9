// The flags of the kNN monitor, with MoCo's protocol as their defaults.

#ifndef LOCKSTEP_TRAINERS_VISION_KNN_FLAGS_H_
#define LOCKSTEP_TRAINERS_VISION_KNN_FLAGS_H_

#include "trainers/vision/knn.h"

namespace lockstep {

KnnOptions KnnOptionsFromFlags();

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_KNN_FLAGS_H_
