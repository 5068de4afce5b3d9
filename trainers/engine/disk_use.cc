#include "trainers/engine/disk_use.h"

#include <torch/types.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "distributed/base/log.h"
#include "models/weights/state_dict.h"
#include "trainers/run/run_plan.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostStepsCounted = 2'000'000;
constexpr int64_t kLargeRun = 1'000'000'000;

std::string SizeText(double bytes) {
  return bytes < kLargeRun ? absl::StrFormat("%.1f MB", bytes / 1e6)
                           : absl::StrFormat("%.1f GB", bytes / 1e9);
}

// Returns the number of checkpoints that --keep_checkpoints may prune. Those of a very long run are
// extrapolated from its start.
double PrunableCopies(const Task& task, int64_t end) {
  const int64_t epoch = task.length.steps_per_epoch;
  const int64_t per_evaluation =
      task.evaluator ? task.recorder->OtherCopies().checkpoints_per_evaluation : 0;
  const int64_t counted = std::clamp<int64_t>(end, 1, kMostStepsCounted);
  int64_t copies = 0;
  for (int64_t step = 1; step <= counted; ++step) {
    if (step % epoch == 0) copies += std::ssize(task.recorder->EpochCopies(step / epoch - 1));
    if (per_evaluation > 0 && task.evaluator->IsDue(step)) copies += per_evaluation;
  }
  return static_cast<double>(copies) * end / counted;
}

}  // namespace

int64_t ExpectedBytes(const Task& task, const RunOptions& options) {
  double model = 0;
  for (const auto& tensor : NamedState(task.objective->model())) model += tensor.value().nbytes();
  const int64_t total = task.length.total_steps;
  double prunable = PrunableCopies(task, std::min(total, options.max_steps.value_or(total)));
  if (options.keep_checkpoints) prunable = std::min<double>(prunable, *options.keep_checkpoints);
  const Recorder::Copies others = task.recorder->OtherCopies();
  // The latest checkpoint, the previous one, and the one that is being written.
  const double checkpoints = (options.single_checkpoint ? 2 : 3) + prunable + others.checkpoints;
  const double bytes = checkpoints * (model + task.optimizer->StateBytes()) + others.models * model;
  return static_cast<int64_t>(std::min(bytes, 1e18));
}

void CheckDiskSpace(const Task& task, const RunOptions& options, const fs::path& folder) {
  int64_t needed = ExpectedBytes(task, options);
  for (const auto& files : {RunFiles(folder), FilesUnder(folder, options.task_files)}) {
    for (const fs::path& file : files) needed -= static_cast<int64_t>(fs::file_size(file));
  }
  std::error_code unknown;
  const auto free = static_cast<double>(fs::space(folder, unknown).available);
  const std::string advice =
      options.single_checkpoint ? "" : "; --keep_checkpoints or --single_checkpoint keeps less";
  if (needed > free) {
    LogJobWarning(absl::StrCat("the run needs about ", SizeText(needed), ", and the disk of ",
                               folder.string(), " has ", SizeText(free), " free", advice));
  } else if (needed >= kLargeRun) {
    LogProgress(
        absl::StrCat("=> the run needs about ", SizeText(needed), " of disk space", advice));
  }
}

}  // namespace lockstep
