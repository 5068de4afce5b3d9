// What a run keeps of the results that its folder already holds.
#ifndef LOCKSTEP_TRAINERS_RUN_HISTORY_H_
#define LOCKSTEP_TRAINERS_RUN_HISTORY_H_

#include <filesystem>
#include <string>

#include "trainers/run/checkpoint.h"
#include "trainers/run/run_plan.h"

namespace lockstep {

struct History {
  std::string metrics;    // These are the lines that the resumed run will not write again.
  bool has_best = false;  // The best evaluation is among them, so the best model is still valid.
};

// Returns what the plan's history holds up to `state`.
History ReadHistory(const RunPlan& plan, const RunState& state);

// Returns whether the metrics in `folder` have an evaluation at `step`.
bool HasEvaluation(const std::filesystem::path& folder, int64_t step);

// Moves all results into a new superseded folder, which it returns, and makes the resumed
// checkpoint the latest. Nothing is removed until everything is there, and what the run needs
// stays, so a killed command can be repeated.
std::filesystem::path Supersede(const RunPlan& plan, bool keeps_best);

// Moves one result of the run in `folder` into a new superseded folder, and returns its new path.
std::filesystem::path SetAside(const std::filesystem::path& folder, const std::string& name);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_HISTORY_H_
