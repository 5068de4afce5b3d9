// Scores one data set's logits, and writes them in the ANLI scripts' formats.

#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_SCORE_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_SCORE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/data/text/pairs.h"
#include "trainers/run/report/html.h"

namespace lockstep {

// The classifier of a run. Its classes are always entailment, neutral and contradiction, or
// entailment and not_entailment, in that order.
struct NliHead {
  // A new one.
  explicit NliHead(bool two_way);
  // A model's own, whose classes are `labels` in any order.
  explicit NliHead(const std::vector<Label>& labels);

  std::vector<std::string> Names() const;

  std::vector<Label> classes;
  std::vector<int64_t> model_classes;  // The model's number for each. Empty for a new one.
};

class NliScore {
 public:
  // `logits` has one for each class of each row. `set` must outlive the score. `truncated` says
  // which rows were cut, and may be empty if none was.
  NliScore(const PairSet& set, std::vector<Label> classes, std::vector<double> logits,
           std::vector<bool> truncated = {});

  const std::string& name() const { return set_->name; }
  int64_t count() const { return count_; }  // The rows that have a gold label.
  double accuracy() const { return static_cast<double>(correct_) / count_; }

  // The accuracy and the confusion matrix, for the console and for metrics.jsonl.
  std::string Text() const;
  Value::Dict Fields() const;

  // A warning if another order of the model's classes would score far better, or nothing. Our class
  // i is the model's `model_classes[i]`.
  std::string WarningAboutOrder(const std::vector<int64_t>& model_classes) const;

  // The confusion matrix and the most confident mistakes, for the report.
  Html Examples() const;

  // NAME.jsonl for each score, in the input's order, and results_dict.json.
  static void WritePredictions(const std::vector<NliScore>& scores,
                               const std::filesystem::path& folder);

 private:
  Label Predicted(size_t row) const;
  double Confidence(size_t row) const;

  const PairSet* set_;
  std::vector<Label> classes_;
  std::vector<double> logits_;
  std::vector<bool> truncated_;
  std::vector<Label> compared_;                  // Two-way if the set or the model is.
  std::vector<std::vector<int64_t>> confusion_;  // [gold][predicted]
  int64_t count_ = 0;
  int64_t correct_ = 0;
};

// Returns a name such as "e(0)|i(1000)|snli_dev#(0.9123)", with as many scores as have room.
std::string EvaluationTag(int64_t epoch, int64_t step, const std::vector<NliScore>& scores);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_SCORE_H_
