#ifndef LOCKSTEP_TRAINERS_VISION_CHECK_DATA_H_
#define LOCKSTEP_TRAINERS_VISION_CHECK_DATA_H_
#include "trainers/engine/task.h"
#include "trainers/vision/image_setup.h"

namespace lockstep {

// Returns `make_task` or, under --check_data, a factory that reads every image and makes no task.
TaskFactory OrCheckData(const ImageOptions& options, bool needs_labels, TaskFactory make_task);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_CHECK_DATA_H_
