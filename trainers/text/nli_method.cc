#include "trainers/text/nli_method.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "trainers/optim/adamw.h"

namespace lockstep {

NliMethod::NliMethod(const TextConfig& config, std::shared_ptr<const Target> target,
                     const TextRecipe& recipe, bool gradient_checkpointing, double label_smoothing)
    : target_(std::move(target)),
      model_(config, std::ssize(target_->Outputs()), gradient_checkpointing),
      decays_as_scripts_(target_->scheme().kind == TargetKind::kNli && config.scripts_decay_norms),
      recipe_(recipe),
      label_smoothing_(label_smoothing) {}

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
  return std::make_shared<AdamW>(
      groups, options.adam_epsilon,
      recipe_.plain_adam ? AdamW::Form::kAdam : AdamW::Form::kTransformers);
}

Loss NliMethod::Forward(const Inputs& inputs, const StepValues& /*values*/) {
  const auto& batch = std::any_cast<const PackedBatch&>(inputs.indices);
  const auto without_fillers = [&](const at::Tensor& values) {
    return batch.is_filler.defined() ? values.masked_fill(batch.is_filler, 0) : values;
  };
  const at::Tensor outputs = model_.forward(batch);
  const at::Tensor losses = target_->Losses(outputs, inputs.labels, label_smoothing_);
  Loss loss{without_fillers(losses).sum() / inputs.global_size};
  if (const at::Tensor hits = target_->Hits(outputs, inputs.labels); hits.defined()) {
    loss.statistics =
        (without_fillers(hits.select(1, 0)).sum(at::kDouble) * (100.0 / inputs.global_size))
            .view(1);
  }
  return loss;
}

Report NliMethod::Describe(const Progress& progress) {
  const std::string line = progress.Line();
  if (progress.statistics.empty()) return {line};
  const Meter& accuracy = progress.statistics[0];
  return {absl::StrFormat("%s\tAcc %6.2f (%6.2f)", line, accuracy.now, accuracy.mean),
          {{"top1", accuracy.now}}};
}

}  // namespace lockstep
