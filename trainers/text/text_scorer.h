#ifndef LOCKSTEP_TRAINERS_TEXT_TEXT_SCORER_H_
#define LOCKSTEP_TRAINERS_TEXT_TEXT_SCORER_H_

#include <cstdint>
#include <functional>
#include <span>

#include "distributed/base/progress_bar.h"
#include "models/text/parts/packed_batch.h"
#include "models/text/text_classifier.h"
#include "trainers/data/text/pairs.h"
#include "trainers/engine/task.h"
#include "trainers/text/nli_data.h"
#include "trainers/text/nli_setup.h"
#include "trainers/text/text_score.h"

namespace lockstep {

// Runs the model over whole sets, which the ranks share out. All functions communicate, and need
// the model in evaluation mode. What it refers to must outlive it.
class TextScorer {
 public:
  TextScorer(const NliSetup& setup, const NliData& data, TextClassifier& model,
             const TaskContext& context)
      : setup_(setup), data_(data), model_(model), context_(context) {}

  // Starts the classifier from the frozen features of the training rows.
  void FitHead() const;

  // What the target takes from a set before it is scored.
  enum class Fits { kNothing, kThresholds, kTemperatureAndThresholds };
  TextScore Score(const PairSet& set, Fits fits = Fits::kNothing) const;

 private:
  using Pass = at::Tensor (TextClassifier::*)(const PackedBatch&);

  // Returns the result of `pass` for each sequence, in float64 on the CPU. It does not communicate.
  at::Tensor Run(Pass pass, const Sequences& sequences, int64_t columns, ProgressBar& bar) const;
  // Gives `keep` the model's own outputs for `rows`, some at a time, and gathers what it returns.
  using Keep = std::function<at::Tensor(std::span<const int64_t> rows, const at::Tensor& outputs)>;
  at::Tensor Gather(const PairSet& set, std::span<const int64_t> rows, const Keep& keep) const;

  const NliSetup& setup_;
  const NliData& data_;
  TextClassifier& model_;
  const TaskContext& context_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_TEXT_SCORER_H_
