// What the linear probe and fine-tuning share.
#ifndef LOCKSTEP_TRAINERS_VISION_CLASSIFIER_SETUP_H_
#define LOCKSTEP_TRAINERS_VISION_CLASSIFIER_SETUP_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "trainers/vision/image_setup.h"

namespace lockstep {

struct ClassifierRequest {
  std::optional<int64_t> classes;  // The number of outputs, if the user gave it.
  std::filesystem::path train_index;
  FileOptions files;
};

struct ClassifierSetup {
  std::shared_ptr<ImageSetup> images;
  int64_t outputs = 0;
};

// Opens labelled data, numbered as a resumed checkpoint numbers its classes, makes the target and
// sizes the classifier. Communicates, and throws InputError.
ClassifierSetup OpenForClassifier(const TaskContext& context, const Checkpoint* resume,
                                  const ImageOptions& options, const MethodSpec& spec,
                                  ClassifierRequest request);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_CLASSIFIER_SETUP_H_
