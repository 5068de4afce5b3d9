#include "trainers/run/history.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "absl/strings/str_cat.h"
#include "models/io/atomic_file.h"
#include "models/io/json.h"
#include "trainers/run/checkpoint_files.h"
#include "trainers/run/folder_lock.h"
#include "trainers/run/report/measures.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// A hard link costs no space, and keeps its content because results are only replaced by renaming.
void LinkOrCopy(const fs::path& file, const fs::path& from, const fs::path& to) {
  const fs::path copy = to / file.lexically_relative(from);
  fs::create_directories(copy.parent_path());
  std::error_code error;
  fs::create_hard_link(file, copy, error);
  if (error && error != std::errc::file_exists) CopyAtomically(file, copy);
}

}  // namespace

History ReadHistory(const RunPlan& plan, const RunState& state) {
  if (plan.history.empty()) return {};
  const auto is_past = [&](int64_t step, bool is_eval) {
    return step < state.step || (step == state.step && !(is_eval && state.evaluation_due));
  };
  History history;
  std::map<int64_t, double> scores;
  std::ifstream file(plan.history / kMetricsFile);
  for (std::string line; std::getline(file, line);) {
    const Value fields = ParseJson(line).value_or(Value());  // A kill can cut a line short.
    if (fields.Find("step") == nullptr) continue;
    const int64_t step = fields.At("step").AsInt();
    const bool is_eval = fields.At("kind").AsString() == "eval";
    // The test sets are scored again when the run ends again.
    if (is_past(step, is_eval) && fields.At("kind").AsString() != "test")
      absl::StrAppend(&history.metrics, line, "\n");
    // Tasks rank models by the sum of the sets' scores.
    if (const Measure* measure = MeasureOf(fields))
      scores[step] += measure->Merit(fields.At(measure->key).AsNumber());
  }
  const auto best = std::ranges::max_element(scores, {}, [](auto score) { return score.second; });
  history.has_best = best != scores.end() && is_past(best->first, /*is_eval=*/true);
  return history;
}

bool HasEvaluation(const fs::path& folder, int64_t step) {
  std::ifstream file(folder / kMetricsFile);
  for (std::string line; std::getline(file, line);) {
    const Value fields = ParseJson(line).value_or(Value());
    if (fields.Find("step") != nullptr && fields.At("step").AsInt() == step &&
        fields.At("kind").AsString() == "eval") {
      return true;
    }
  }
  return false;
}

fs::path Supersede(const RunPlan& plan, bool keeps_best) {
  const fs::path& folder = plan.folder;
  fs::path aside = CreateDatedFolder(folder, kSupersededPrefix);
  const fs::path latest = folder / kLatestCheckpointFile;
  std::vector<fs::path> files = FilesUnder(folder, plan.task_files);
  std::ranges::copy(FilesUnder(folder, {kPrunableListFile}), std::back_inserter(files));
  std::ranges::copy(RunFiles(folder), std::back_inserter(files));
  // PlanRun identifies a superseded folder by its latest checkpoint, so that goes in last.
  std::ranges::stable_partition(files, [&](const fs::path& file) { return file != latest; });
  for (const fs::path& file : files) LinkOrCopy(file, folder, aside);

  std::vector<fs::path> best;
  if (keeps_best) best = FilesUnder(plan.history, {kBestCheckpointFile, "best"});
  for (const fs::path& file : files) {
    const bool stays = file == latest || file == folder / kConfigFile ||
                       file == plan.history / kMetricsFile || std::ranges::count(best, file) > 0 ||
                       (plan.resume && fs::equivalent(file, plan.resume->file().path()));
    if (!stays) RemoveWithin(folder, file.lexically_relative(folder));
  }
  if (plan.resume) CopyAtomically(plan.resume->file().path(), latest);
  for (const fs::path& file : best) LinkOrCopy(file, plan.history, folder);
  return aside;
}

fs::path SetAside(const fs::path& folder, const std::string& name) {
  fs::path aside = CreateDatedFolder(folder, kSupersededPrefix) / name;
  fs::rename(folder / name, aside);
  return aside;
}

}  // namespace lockstep
