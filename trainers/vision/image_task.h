// The one task of all image trainers. It loads the views, picks the kernels, places the model,
// keeps the best score and restores a checkpoint, for any ImageMethod.

#ifndef LOCKSTEP_TRAINERS_VISION_IMAGE_TASK_H_
#define LOCKSTEP_TRAINERS_VISION_IMAGE_TASK_H_

#include <functional>
#include <memory>
#include <vector>

#include "trainers/engine/task.h"
#include "trainers/vision/image_method.h"
#include "trainers/vision/image_setup.h"

namespace lockstep {

struct ImageScore {
  double value = 0;  // The best checkpoint has the highest. It is in percent, such as the top-1.
  std::vector<Report> reports;
  int64_t unreadable = 0;  // The validation images that were left out.
  Html examples;
};

// All ranks call it, and it may communicate.
using ImageScorer = std::function<ImageScore(ImageMethod&)>;

// Communicates, and throws InputError.
Task MakeImageTask(const std::shared_ptr<ImageSetup>& setup, const Checkpoint* resume,
                   ImageScorer score);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_IMAGE_TASK_H_
