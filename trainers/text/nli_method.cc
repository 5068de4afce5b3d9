#include "trainers/text/nli_method.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/schedule.h"
#include "trainers/text/script_checkpoint.h"

namespace lockstep {
namespace {

// Returns whether each class is right for each gold label. A two-way label takes two of three
// classes.
at::Tensor RightClasses(const std::vector<Label>& classes) {
  std::vector<int64_t> right;
  for (int gold = 0; gold < static_cast<int>(Label::kNone); ++gold) {
    for (const Label label : classes)
      right.push_back(Agree(static_cast<Label>(gold), label) ? 1 : 0);
  }
  return at::tensor(right).view({-1, std::ssize(classes)}).to(at::kBool);
}

}  // namespace

NliMethod::NliMethod(const TextConfig& config, const std::vector<Label>& classes,
                     const NliOptions& options, int64_t total_steps, c10::Device device)
    : model_(config, std::ssize(classes), options.gradient_checkpointing),
      right_classes_(RightClasses(classes).to(device)),
      is_lstm_(config.model_type == kResidualLstm),
      peak_lr_(options.learning_rate.value),
      total_steps_(total_steps),
      warmup_steps_(is_lstm_ ? 0 : total_steps / 10) {
  if (options.warmup_steps > 0) warmup_steps_ = options.warmup_steps;
}

std::shared_ptr<Optimizer> NliMethod::MakeOptimizer(const NliOptions& options) {
  std::vector<ParameterGroup> groups = {{.weight_decay = options.weight_decay}, {}};
  for (const auto& item : model_.named_parameters()) {
    groups[IsExemptFromDecay(item.key()) ? 1 : 0].parameters.push_back(item.value());
  }
  return std::make_shared<AdamW>(groups, options.adam_epsilon,
                                 is_lstm_ ? AdamW::Form::kAdam : AdamW::Form::kTransformers);
}

ScheduledValues NliMethod::Schedule(int64_t step) const {
  if (is_lstm_ && step >= warmup_steps_) return {peak_lr_};
  return {peak_lr_ * LinearRiseAndFall(step, warmup_steps_, total_steps_)};
}

Loss NliMethod::Forward(const Inputs& inputs, const StepValues& /*values*/) {
  at::Tensor logits = model_.forward(std::any_cast<const PackedBatch&>(inputs.indices));
  if (inputs.labels.numel() == 0) logits = logits.slice(0, 0, 0);
  const at::Tensor right = right_classes_.index_select(0, inputs.labels);
  const at::Tensor losses = -logits.log_softmax(1).masked_fill(~right, -INFINITY).logsumexp(1);
  const at::Tensor hits = right.gather(1, logits.argmax(1, /*keepdim=*/true)).sum(at::kDouble);
  return {losses.sum() / inputs.global_size, (hits * (100.0 / inputs.global_size)).view(1)};
}

Report NliMethod::Describe(const Progress& progress) {
  const Meter& accuracy = progress.statistics[0];
  return {absl::StrFormat("Epoch: [%d]%s%s\tAcc %6.2f (%6.2f)", progress.epoch(),
                          progress.Position(), progress.TimeAndLoss(), accuracy.now, accuracy.mean),
          {{"top1", accuracy.now}}};
}

}  // namespace lockstep
