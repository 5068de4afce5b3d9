#ifndef LOCKSTEP_TRAINERS_RUN_REPORT_OUTCOME_H_
#define LOCKSTEP_TRAINERS_RUN_REPORT_OUTCOME_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "models/io/value.h"

namespace lockstep {

// Where in the run folder a task keeps its models, and the command that uses one.
struct ModelUse {
  std::string best;
  std::string last;
  std::string before;  // The model's path goes between these two.
  std::string after;
  // If this is set, the score at step 0 is of weights that the run should improve.
  bool compares_with_start = false;
  bool scores_test_split =
      false;  // The best score is then flattered by the choice, and the last leads.
};

// The measures by which a target may choose its best model.
struct Measure {
  const char* key;  // In metrics.jsonl.
  const char* name;
  bool is_percent;
};
inline constexpr Measure kMeasures[] = {{"top1", "top-1", true},
                                        {"micro_f1", "micro F1", true},
                                        {"pearson", "Pearson correlation", false}};

// Returns the measure that counts in a line of metrics.jsonl, or null if it has none with a value.
const Measure* MeasureOf(const Value& line);

// A run's answer: its best and last score, where that model is, and what to do with it.
class Outcome {
 public:
  explicit Outcome(ModelUse use = {}) : use_(std::move(use)) {}

  // Takes each line of metrics.jsonl. A step's score is the mean over its sets.
  void Add(const Value& line);

  // The command is empty unless the folder has a model.
  struct Text {
    std::vector<std::string> sentences;
    std::string command;
  };
  Text Describe(const std::filesystem::path& folder) const;

 private:
  struct Score {
    double mean() const { return total / sets; }

    double total = 0;
    int sets = 0;
  };

  ModelUse use_;
  std::map<int64_t, Score> scores_;  // By step.
  const Measure* measure_ = nullptr;
  int64_t kept_step_ = -1;  // The best model is of this step.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_RUN_REPORT_OUTCOME_H_
