#ifndef LOCKSTEP_TRAINERS_TEXT_NLI_METHOD_H_
#define LOCKSTEP_TRAINERS_TEXT_NLI_METHOD_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "models/text/text_classifier.h"
#include "trainers/engine/objective.h"
#include "trainers/optim/optimizer.h"
#include "trainers/recipes/text_recipe.h"
#include "trainers/targets/target.h"
#include "trainers/text/nli_options.h"
#include "trainers/text/script_checkpoint.h"

namespace lockstep {

// The optimizer and schedule of ANLI's training.py, with the target's loss.
class NliMethod final : public Objective {
 public:
  // The model starts on the CPU, with no values yet.
  NliMethod(const TextConfig& config, std::shared_ptr<const Target> target,
            const TextRecipe& recipe, bool gradient_checkpointing = false,
            double label_smoothing = 0);

  TextClassifier& model() override { return model_; }
  // Biases and norms do not decay, except where that would change the numbers of ANLI's scripts.
  DecayGroups GroupsOfDecay() const;
  // The model must be on its device by now.
  std::shared_ptr<Optimizer> MakeOptimizer(const NliOptions& options);

  ScheduledValues Schedule(int64_t step) const override { return {recipe_.LrAt(step)}; }
  Loss Forward(const Inputs& inputs, const StepValues& values) override;
  std::vector<at::Tensor*> TensorsOf(std::any& indices) const override {
    return std::any_cast<PackedBatch&>(indices).Tensors();
  }
  Report Describe(const Progress& progress) override;

 private:
  std::shared_ptr<const Target> target_;
  TextClassifier model_;
  bool decays_as_scripts_;
  TextRecipe recipe_;
  double label_smoothing_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_TEXT_NLI_METHOD_H_
