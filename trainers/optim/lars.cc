#include "trainers/optim/lars.h"

#include <torch/types.h>

#include "trainers/optim/clip.h"

namespace lockstep {
namespace {

constexpr double kEta = 0.001;

at::Tensor Norms(at::TensorList tensors) { return at::stack(at::_foreach_norm(tensors)); }

}  // namespace

void Lars::StepGroup(const ParameterGroup& group, const Tensors& tensors,
                     const OptimizerStep& step) {
  if (form_ != Form::kMocoV3) return StepAlike(group, tensors, step);
  Tensors vectors{.buffers = {{}}}, others = vectors;
  for (size_t i = 0; i < tensors.parameters.size(); ++i) {
    Tensors& kind = tensors.whole_parameters[i].dim() > 1 ? others : vectors;
    kind.parameters.push_back(tensors.parameters[i]);
    kind.gradients.push_back(tensors.gradients[i]);
    kind.whole_parameters.push_back(tensors.whole_parameters[i]);
    kind.whole_gradients.push_back(tensors.whole_gradients[i]);
    kind.buffers[0].push_back(tensors.buffers[0][i]);
  }
  if (!vectors.parameters.empty()) Sgd::StepGroup({}, vectors, {step.lr, step.blocked});
  if (!others.parameters.empty()) StepAlike(group, others, step);
}

void Lars::StepAlike(const ParameterGroup& group, const Tensors& tensors,
                     const OptimizerStep& step) {
  // The norms are those of whole tensors, also where this rank updates only a piece.
  const Tensors whole{.parameters = tensors.whole_parameters, .gradients = tensors.whole_gradients};
  const std::vector<at::Tensor>& updates = whole.gradients;
  const bool eman = form_ == Form::kEman;
  if (group.lars_exclude) {
    AddDecay(group, whole, step);
    if (eman) at::_foreach_mul_(updates, step.lr);
  } else {
    const at::Tensor weights = Norms(whole.parameters);
    at::Tensor lengths;
    if (eman)
      lengths =
          Norms(updates) +
          group.weight_decay * (step.decay_scale.defined() ? step.decay_scale * weights : weights);
    AddDecay(group, whole, step);
    if (!eman) lengths = Norms(updates);
    const at::Tensor ratios = at::where(weights.gt(0) & lengths.gt(0), kEta * weights / lengths, 1);
    ScaleEach(updates, eman ? ratios * step.lr : ratios, step.own_scale_kernel);
  }
  Sgd::StepGroup({.weight_decay = 0}, tensors,
                 {eman ? at::ones_like(step.lr) : step.lr, step.blocked});
}

Value::Dict Lars::Settings(const ParameterGroup& group) const {
  Value::Dict settings = Sgd::Settings(group);
  settings.insert(settings.end(), {{"eta", kEta}, {"lars_exclude", group.lars_exclude}});
  if (form_ == Form::kMocoV3) settings.emplace_back("trust_coefficient", kEta);
  return settings;
}

}  // namespace lockstep
