#ifndef LOCKSTEP_TRAINERS_RUN_REPORT_MEASURES_H_
#define LOCKSTEP_TRAINERS_RUN_REPORT_MEASURES_H_
#include <string>
#include <string_view>

#include "models/io/value.h"

namespace lockstep {

// A score by which a run may choose its best model.
struct Measure {
  // Returns the value with the sign that makes higher better.
  double Merit(double value) const { return lower_is_better ? -value : value; }

  const char* key;  // It is the name in metrics.jsonl and in --best_by.
  const char* name;
  bool is_percent = true;
  bool lower_is_better = false;
};

// A score that is not finite has this merit. It stays finite in float32, also in percent.
inline constexpr double kLeastMerit = -1e35;

// Each is the default for the targets that have it.
inline constexpr Measure kMainMeasures[] = {
    {"top1", "top-1"}, {"micro_f1", "micro F1"}, {"pearson", "Pearson correlation", false}};

// Throws std::out_of_range if there is no such measure.
const Measure& MeasureNamed(std::string_view key);

// Returns the measure that counts in a line of metrics.jsonl, or null if it has none with a value.
const Measure* MeasureOf(const Value& line);

// How the best model is chosen.
struct Selection {
  std::string best_by;         // It is the key of a Measure, or "" for the target's main one.
  bool prefers_later = false;  // Of two models with the same score, the later is the best.
  int64_t patience =
      0;  // If it is positive, so many evaluations in a row with no gain end the run.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_REPORT_MEASURES_H_
