#ifndef LOCKSTEP_TRAINERS_VISION_METHODS_PROBE_TASK_H_
#define LOCKSTEP_TRAINERS_VISION_METHODS_PROBE_TASK_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/layers/norm.h"
#include "trainers/engine/task.h"
#include "trainers/vision/image_setup.h"
#include "trainers/vision/image_task.h"

namespace lockstep {

// What the user asked of the linear probe. What is left unset is worked out from the files.
struct ProbeRequest {
  Option<std::string> arch;
  NormKind norm = NormKind::kBatch;
  std::optional<int64_t> classes;
  std::filesystem::path train_index;
  std::vector<double> sweep;
  bool lr_given = false;
  bool cache_features = false;
  bool scales_lr = false;
  // These are for a ViT.
  std::optional<int64_t> last_blocks;
  bool pools_patches = false;
  int patch_size = 16;
  // If it is set, a script's recipe decides how images are resized, and its training crops are
  // bilinear.
  std::optional<bool> scores_bicubic;
};

TaskFactory Probing(const ImageOptions& options, const ProbeRequest& request);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_METHODS_PROBE_TASK_H_
