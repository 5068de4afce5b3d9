#ifndef LOCKSTEP_TRAINERS_TEXT_TEXT_HEAD_H_
#define LOCKSTEP_TRAINERS_TEXT_TEXT_HEAD_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "distributed/base/input_error.h"
#include "models/text/model_folder.h"
#include "trainers/targets/saved_task.h"
#include "trainers/targets/target.h"
#include "trainers/text/nli_options.h"

namespace lockstep {

// The outputs of a run's model. NLI's classes are always entailment, neutral and contradiction, or
// entailment and not_entailment, in that order. A regressor has one output.
struct TextHead {
  // These make a new one, and a model's own, whose classes are `labels` in any order.
  static TextHead Nli(bool two_way, LabelScheme::Words words = {});
  static TextHead Nli(const std::vector<Label>& labels, LabelScheme::Words words = {});

  // NLI's neutral and contradiction are scored as one class if the labels are `two_way`.
  std::shared_ptr<Target> MakeTarget(bool two_way = false) const;
  std::vector<std::string> Names() const { return MakeTarget()->Outputs(); }

  LabelScheme scheme;                  // The user's own classes are listed in it.
  std::vector<Label> classes;          // It is empty unless the task is NLI.
  std::vector<int64_t> model_classes;  // The model's number for each. Empty for a new one.
};

// What the training sets ask of a head.
struct TrainingLabels {
  bool two_way = false;
  std::vector<std::string> classes;
};

// Throws InputError.
inline std::optional<SavedTask> SavedTaskOf(const ModelFolder& model) {
  return WhileUsing("the config.json of " + model.name,
                    [&] { return SavedTask::In(model.config); });
}

// Keeps the model's classifier if it fits the task, and otherwise makes a new one and adds to
// `warnings`. With no `training`, it must fit. Throws InputError.
TextHead ChooseHead(const NliOptions& options, const ModelFolder& model,
                    const std::optional<TrainingLabels>& training,
                    std::vector<std::string>& warnings);

// Returns the outputs of the model's classifier of whole texts, or 0 if it has none.
int64_t OutputsOf(const ModelFolder& model);

// Returns the task that the model's own classifier is for.
TargetKind KindOf(const ModelFolder& model);

// Returns what a model keeps of how it was trained.
SavedTask TaskOf(const Target& target, const NliOptions& options);

// Returns the entries of config.json that name the task, besides id2label.
Value::Dict ConfigEntries(const Target& target, const NliOptions& options);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_TEXT_HEAD_H_
