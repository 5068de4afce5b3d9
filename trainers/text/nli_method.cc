#include "trainers/text/nli_method.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/schedule.h"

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

NliMethod::NliMethod(const TextConfig& config, const TextHead& head, const NliOptions& options,
                     int64_t total_steps, c10::Device device)
    : model_(config, head.size(), options.gradient_checkpointing),
      kind_(head.scheme.kind),
      right_classes_(kind_ == TargetKind::kNli ? RightClasses(head.classes).to(device)
                                             : at::Tensor()),
      decays_as_scripts_(kind_ == TargetKind::kNli && config.scripts_decay_norms),
      is_lstm_(config.model_type == kResidualLstm),
      peak_lr_(options.learning_rate.value),
      total_steps_(total_steps),
      warmup_steps_(is_lstm_ ? 0 : total_steps / 10) {
  if (options.warmup_steps > 0) warmup_steps_ = options.warmup_steps;
}

DecayGroups NliMethod::GroupsOfDecay() const {
  DecayGroups groups;
  for (const auto& item : model_.named_parameters()) {
    const bool spared =
        ScriptsSpareFromDecay(item.key()) || (!decays_as_scripts_ && item.value().dim() == 1);
    groups[spared ? 1 : 0].push_back(item.key());
  }
  return groups;
}

std::shared_ptr<Optimizer> NliMethod::MakeOptimizer(const NliOptions& options) {
  std::vector<ParameterGroup> groups = {{.weight_decay = options.weight_decay}, {}};
  const auto parameters = model_.named_parameters();
  const DecayGroups names = GroupsOfDecay();
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const std::string& name : names[group])
      groups[group].parameters.push_back(parameters[name]);
  }
  return std::make_shared<AdamW>(groups, options.adam_epsilon,
                                 is_lstm_ ? AdamW::Form::kAdam : AdamW::Form::kTransformers);
}

ScheduledValues NliMethod::Schedule(int64_t step) const {
  if (is_lstm_ && step >= warmup_steps_) return {peak_lr_};
  return {peak_lr_ * LinearRiseAndFall(step, warmup_steps_, total_steps_)};
}

Loss NliMethod::Forward(const Inputs& inputs, const StepValues& /*values*/) {
  const auto& batch = std::any_cast<const PackedBatch&>(inputs.indices);
  const auto without_fillers = [&](const at::Tensor& values) {
    return batch.is_filler.defined() ? values.masked_fill(batch.is_filler, 0) : values;
  };
  const at::Tensor logits = model_.forward(batch);
  if (kind_ == TargetKind::kRegression) {
    const at::Tensor errors = logits.squeeze(1) - inputs.labels.to(logits.dtype());
    return {without_fillers(errors).square().sum() / inputs.global_size};
  }
  const at::Tensor right =
      kind_ == TargetKind::kNli
          ? right_classes_.index_select(0, inputs.labels)
          : inputs.labels.unsqueeze(1).eq(at::arange(logits.size(1), inputs.labels.options()));
  const at::Tensor losses = -logits.log_softmax(1).masked_fill(~right, -INFINITY).logsumexp(1);
  const at::Tensor hits = right.gather(1, logits.argmax(1, /*keepdim=*/true)).squeeze(1);
  return {without_fillers(losses).sum() / inputs.global_size,
          (without_fillers(hits).sum(at::kDouble) * (100.0 / inputs.global_size)).view(1)};
}

Report NliMethod::Describe(const Progress& progress) {
  const std::string line = absl::StrFormat("Epoch: [%d]%s%s", progress.epoch(), progress.Position(),
                                           progress.TimeAndLoss());
  if (kind_ == TargetKind::kRegression) return {line};
  const Meter& accuracy = progress.statistics[0];
  return {absl::StrFormat("%s\tAcc %6.2f (%6.2f)", line, accuracy.now, accuracy.mean),
          {{"top1", accuracy.now}}};
}

}  // namespace lockstep
