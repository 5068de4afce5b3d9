#ifndef LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_RUN_H_
#define LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_RUN_H_

#include <cstdint>
#include <filesystem>
#include <string>

#include "models/io/value.h"
#include "models/text/sentence_encoder.h"
#include "trainers/engine/evaluator.h"
#include "trainers/engine/task.h"
#include "trainers/run/checkpoint.h"
#include "trainers/run/report/outcome.h"
#include "trainers/text/embedder/embedder_options.h"
#include "trainers/text/embedder/embedder_scorer.h"
#include "trainers/text/embedder/embedder_setup.h"

namespace lockstep {

// Holds a run's model, scores it and saves it. One class has both roles, as a checkpoint holds the
// best score.
class EmbedderRun final : public Evaluator, public Recorder {
 public:
  // Communicates, and throws InputError.
  EmbedderRun(const EmbedderOptions& options, const TaskContext& task_context);

  bool IsDue(int64_t step) const override {
    return step % eval_frequency == 0 || step == total_steps;
  }
  Evaluation Evaluate(int64_t step) override;
  Evaluation Test(const std::filesystem::path& best);  // It is Task::test.

  ModelUse Use() const override;
  Copies OtherCopies() const override { return {.models = setup.eval.empty() ? 1 : 2}; }
  void WriteAtStart(const std::filesystem::path& folder, const Value::Dict& flags) override;
  void WriteAtEnd(const std::filesystem::path& folder) override;
  Snapshot Save(Value optimizer_state) override;

  // Restores all but the optimizer.
  void Restore(const Snapshot& saved);

  const TaskContext context;
  const EmbedderSetup setup;
  SentenceEncoder model;
  const EmbedderScorer scorer;
  int64_t batch_size;
  int64_t total_steps = 1;
  int64_t eval_frequency = 1;

 private:
  // The best score is of these sets, by this measure.
  std::string ScoredOn() const { return setup.eval_fingerprint + selection().best_by; }

  bool best_is_of_other_sets_ = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_EMBEDDER_EMBEDDER_RUN_H_
