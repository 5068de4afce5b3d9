#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_RUN_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_RUN_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/data/text/pairs.h"
#include "trainers/engine/evaluator.h"
#include "trainers/engine/task.h"
#include "trainers/optim/optimizer.h"
#include "trainers/recipes/text_recipe.h"
#include "trainers/recipes/tuning.h"
#include "trainers/run/checkpoint.h"
#include "trainers/run/report/outcome.h"
#include "trainers/text/nli_data.h"
#include "trainers/text/nli_method.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/nli_setup.h"
#include "trainers/text/text_score.h"
#include "trainers/text/text_scorer.h"

namespace lockstep {

// Holds a run's parts, scores the model and saves it. One class has both roles, as a checkpoint
// holds the best score.
class NliRun final : public Evaluator, public Recorder {
 public:
  // Communicates, and throws InputError.
  NliRun(const NliOptions& nli_options, const TaskContext& task_context, const Checkpoint* resume);

  bool IsDue(int64_t step) const override;
  Evaluation Evaluate(int64_t step) override;
  Evaluation Test(const std::filesystem::path& best);  // It is Task::test.

  ModelUse Use() const override;
  Copies OtherCopies() const override;
  void WriteAtStart(const std::filesystem::path& folder, const Value::Dict& flags) override;
  void WriteAtEnd(const std::filesystem::path& folder) override;
  Snapshot Save(Value optimizer_state) override;
  // `optimizer` is null in an evaluation.
  void Restore(const Snapshot& saved, Optimizer* optimizer);

  const TaskContext context;
  const NliSetup setup;
  const NliOptions& options = setup.options;
  NliData data;
  const Tuning tuning;
  const TextRecipe recipe;
  RunLength length;
  NliMethod method;
  const TextScorer scorer{setup, data, method.model(), context};

 private:
  // Returns whether each evaluation also writes a checkpoint as ANLI's scripts do.
  bool keeps_script_checkpoints() const {
    return context.run.keep_checkpoints.value_or(tuning.follows_script ? 1 : 0) > 0;
  }
  // The best score is of these sets, by this measure.
  std::string ScoredOn() const { return setup.eval_fingerprint + tuning.selection.best_by; }
  const PairSet* SetToCalibrateOn() const;
  Value::Dict ForUse(const Value::Dict& state) const;
  void SaveModel(const std::filesystem::path& folder, const Value::Dict& state) const;
  void WritePredictions(const std::vector<TextScore>& scores,
                        const std::filesystem::path& own_folder) const;
  std::vector<std::string> WriteEvaluation(const std::filesystem::path& folder,
                                           const Value& checkpoint, int64_t step,
                                           const std::vector<TextScore>& scores,
                                           bool is_best) const;

  bool best_is_of_other_sets_ = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_RUN_H_
