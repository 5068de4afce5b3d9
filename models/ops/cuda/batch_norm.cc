#include "models/ops/cuda/batch_norm.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "distributed/rank_group.h"
#include "models/ops/cuda/launch.h"
#include "models/ops/cuda/operators.h"
#include "models/ops/plain/activation.h"

namespace lockstep::gpu {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Returns `x` if it is channels-last and aligned, and otherwise a copy that is.
at::Tensor AsRows(const at::Tensor& x) {
  const auto format = x.dim() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
  const bool aligned = reinterpret_cast<uintptr_t>(x.const_data_ptr()) % kVectorBytes == 0;
  return aligned && x.is_contiguous(format) ? x : x.clone(format);
}

struct Settings final : torch::CustomClassHolder {
  // For SyncBatchNorm, gathers one partial sum from each rank. Otherwise returns `parts` unchanged.
  at::Tensor OfWholeBatch(const at::Tensor& parts) const {
    return ranks ? ranks->Gather(parts[0][0]).unsqueeze(0) : parts;
  }

  bool training = true;
  int64_t groups = 1;
  std::optional<RankGroup> ranks;
  bool relu = false;
  bool has_residual = false;
};

// Returns y, the statistics and the mask.
auto Forward(const at::Tensor& x, const at::Tensor& residual, const BatchNormState& state,
             const Settings& settings, bool for_backward) {
  const at::AutoDispatchBelowAutograd below_autograd;
  at::Tensor moments;
  if (settings.training) {
    moments = settings.OfWholeBatch(
        OwnOperators().batch_norm_moments.call(x, settings.groups, settings.ranks.has_value()));
  }
  return OwnOperators().batch_norm_forward.call(
      x, residual, moments, state.weight, state.bias, state.running_mean, state.running_var,
      state.num_batches_tracked, state.momentum, state.epsilon, settings.relu,
      settings.relu && for_backward);
}

struct Function : torch::autograd::Function<Function> {
  // The weight and bias are also in `state`. Autograd needs them as arguments.
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& /*bias*/, const std::optional<at::Tensor>& residual,
                            const BatchNormState& state, const Settings& settings) {
    const auto [y, statistics, mask] =
        Forward(x, residual.value_or(at::Tensor()), state, settings, /*for_backward=*/true);
    context->save_for_backward({x, weight, statistics, mask});
    context->saved_data["settings"] =
        c10::IValue::make_capsule(c10::make_intrusive<Settings>(settings));
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto& [x, weight, statistics, mask] = std::tie(saved[0], saved[1], saved[2], saved[3]);
    const auto& settings = static_cast<Settings&>(*context->saved_data["settings"].toCapsule());
    const at::Tensor dy = AsRows(gradients[0]);

    const at::AutoDispatchBelowAutograd below_autograd;
    const at::Tensor sums = OwnOperators().batch_norm_gradient_sums.call(
        dy, x, statistics, mask, settings.ranks.has_value());
    const auto [dx, d_weight, d_bias, d_residual] = OwnOperators().batch_norm_backward.call(
        dy, x, statistics, mask, weight, sums,
        settings.training ? settings.OfWholeBatch(sums) : at::Tensor(), settings.has_residual);
    return {dx, d_weight, d_bias, d_residual, {}, {}};
  }
};

at::Tensor Apply(const at::Tensor& input, const BatchNormState& state, const Epilogue& epilogue,
                 Settings settings) {
  settings.relu = epilogue.activation == Activation::kRelu;
  if (epilogue.activation && !settings.relu)  // The kernels have no other activation.
    return ActivateByAten(*epilogue.activation, Apply(input, state, {epilogue.residual}, settings));
  settings.has_residual = epilogue.residual.defined();
  const at::Tensor x = AsRows(input);
  const at::Tensor residual =
      settings.has_residual ? AsRows(epilogue.residual.to(x.dtype())) : at::Tensor();
  if (!at::GradMode::is_enabled()) {
    return std::get<0>(Forward(x, residual, state, settings, /*for_backward=*/false));
  }
  return Function::apply(x, state.weight, state.bias,
                         settings.has_residual ? std::optional(residual) : std::nullopt, state,
                         settings);
}

}  // namespace

bool CanRunBatchNorm(const at::Tensor& input, const BatchNormState& state) {
  return (input.dim() == 2 || input.dim() == 4) && HasKernelsFor(input.scalar_type()) &&
         state.weight.scalar_type() == at::kFloat;
}

at::Tensor BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                     int64_t groups, const Epilogue& epilogue) {
  Settings settings;
  settings.training = training;
  settings.groups = groups;
  return Apply(input, state, epilogue, settings);
}

at::Tensor SyncBatchNorm(const at::Tensor& input, const BatchNormState& state,
                         Collectives& collectives, int ranks_per_group, const Epilogue& epilogue) {
  Settings settings;
  settings.ranks.emplace(collectives, ranks_per_group);
  return Apply(input, state, epilogue, settings);
}

}  // namespace lockstep::gpu
