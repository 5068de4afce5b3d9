// What --output_dir and --resume come to. Only reads, so it can be checked before any rank starts.

#ifndef LOCKSTEP_TRAINERS_ENGINE_RUN_PLAN_H_
#define LOCKSTEP_TRAINERS_ENGINE_RUN_PLAN_H_

#include <filesystem>
#include <optional>
#include <vector>

#include "trainers/engine/checkpoint.h"
#include "trainers/engine/run_options.h"

namespace lockstep {

inline constexpr char kConfigFile[] = "config.json";
inline constexpr char kMetricsFile[] = "metrics.jsonl";
inline constexpr char kLatestCheckpointFile[] = "checkpoint.pth.tar";

struct RunPlan {
  std::optional<Checkpoint> resume;
  std::filesystem::path folder;  // Empty asks for a new one.
  // The folder's metrics, up to the resumed step, are this run's past.
  bool keeps_history = false;
  // The folder has checkpoints that are not this run's past, and that it would overwrite.
  bool supersedes = false;
  std::string name;  // For a new folder.
  bool writes_nothing = false;
};

// Throws InputError. An evaluation never writes into a folder that holds a run.
RunPlan PlanRun(const RunOptions& options);

// Throws an InputError that blames `flag`, unless the folder can be written to or created.
void RequireWritable(const std::filesystem::path& folder, std::string_view flag);

// The files of a run that are in `folder`, sorted.
std::vector<std::filesystem::path> RunFiles(const std::filesystem::path& folder);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_ENGINE_RUN_PLAN_H_
