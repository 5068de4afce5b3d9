// Scores one data set's outputs, and writes them in the ANLI scripts' formats.

#ifndef LOCKSTEP_TRAINERS_TEXT_TEXT_SCORE_H_
#define LOCKSTEP_TRAINERS_TEXT_TEXT_SCORE_H_

#include <torch/types.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trainers/data/text/pairs.h"
#include "trainers/targets/target.h"
#include "trainers/text/text_head.h"

namespace lockstep {

class TextScore {
 public:
  // Returns the labels of some rows, as Target::Stack does.
  static at::Tensor LabelsOf(const PairSet& set, const Target& target,
                             std::span<const int64_t> rows);
  // Returns all that a score needs of some rows, as one row for each. `outputs` is float64
  // [rows, outputs] on the CPU, and on the labels' scale.
  static at::Tensor Keep(const PairSet& set, const Target& target, std::span<const int64_t> rows,
                         const at::Tensor& outputs);
  // Returns the target's records of the labelled rows, from what was kept of all rows.
  static at::Tensor RecordsIn(const PairSet& set, const Target& target, const at::Tensor& kept);

  // `truncated` says which rows were cut, and may be empty if none was. `set` must outlive the
  // score.
  TextScore(const PairSet& set, std::shared_ptr<Target> target, const at::Tensor& kept,
            std::vector<bool> truncated = {});

  const std::string& name() const { return set_.name; }
  int64_t count() const { return scores_.count; }  // The rows that have a gold label.
  double value() const { return scores_.value; }
  double Merit(const std::string& best_by) const { return scores_.Merit(best_by); }

  // These are for the console, metrics.jsonl and the report.
  std::string Text() const;
  Value::Dict Fields(const std::string& best_by = "") const;
  Html Examples() const;

  // Returns a warning if another order of an NLI model's classes would score far better, or "".
  std::string WarningAboutOrder(const TextHead& head) const;

  // Gives `write` the name and text of NAME.jsonl for each score, in the input's order, and of
  // kResultsFile.
  static void WritePredictions(
      const std::vector<TextScore>& scores,
      const std::function<void(const std::string&, std::string_view)>& write);

 private:
  // Those that were not kept are minus infinity.
  std::vector<double> OutputsOf(size_t row) const;

  const PairSet& set_;
  std::shared_ptr<Target> target_;
  int64_t outputs_;
  at::Tensor highest_;  // Each row has its highest outputs, and then their numbers.
  std::vector<bool> truncated_;
  std::vector<int64_t> labelled_;
  Scores scores_;
};

// Returns a name such as "e(0)|i(1000)|snli_dev#(0.9123)", with as many scores as have room.
std::string EvaluationTag(int64_t epoch, int64_t step, const std::vector<TextScore>& scores);

// Returns the numbers of the rows that have a gold label.
std::vector<int64_t> LabelledRows(const PairSet& set);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_TEXT_SCORE_H_
