#include "models/ops/plain/batch_norm.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/plain/activation.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// Each group is normalised straight into its slice of one output.
struct Grouped : torch::autograd::Function<Grouped> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias, const BatchNormState& state, int64_t groups) {
    at::Tensor y = at::empty_like(x);
    const at::Tensor means = weight.new_empty({groups, x.size(1)});
    const at::Tensor inverse_stds = at::empty_like(means);
    const variable_list inputs = x.chunk(groups);
    variable_list outputs = y.chunk(groups);
    for (int64_t group = 0; group < groups; ++group) {
      at::Tensor mean = means[group];
      at::Tensor inverse_std = inverse_stds[group];
      at::native_batch_norm_out(outputs[group], mean, inverse_std, inputs[group], weight, bias,
                                group == 0 ? state.running_mean : at::Tensor(),
                                group == 0 ? state.running_var : at::Tensor(), /*training=*/true,
                                state.momentum, state.epsilon);
    }
    context->save_for_backward({x, weight, means, inverse_stds});
    context->saved_data["epsilon"] = state.epsilon;
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto& [x, weight, means, inverse_stds] = std::tie(saved[0], saved[1], saved[2], saved[3]);
    const int64_t groups = means.size(0);
    const variable_list inputs = x.chunk(groups);
    const variable_list dy = gradients[0].contiguous(x.suggest_memory_format()).chunk(groups);
    variable_list dx_slices(groups);
    variable_list parameter_gradients(2 * groups);
    for (int64_t group = 0; group < groups; ++group) {
      std::tie(dx_slices[group], parameter_gradients[group], parameter_gradients[groups + group]) =
          at::native_batch_norm_backward(
              dy[group], inputs[group], weight, {}, {}, means[group], inverse_stds[group],
              /*train=*/true, context->saved_data["epsilon"].toDouble(), {true, true, true});
    }
    // ATen's backward cannot write into a slice, so one launch collects the groups' gradients.
    const at::Tensor dx = at::empty_like(x);
    at::_foreach_copy_(dx.chunk(groups), dx_slices);
    const at::Tensor of_groups = weight.new_empty({2 * groups, x.size(1)});
    at::_foreach_copy_(of_groups.unbind(), parameter_gradients);
    const at::Tensor sums = of_groups.unflatten(0, {2, groups}).sum(1);
    return {dx, sums[0], sums[1], {}, {}};
  }
};

}  // namespace

at::Tensor Epilogue::operator()(const at::Tensor& normalized) const {
  if (residual.defined()) normalized.add_(residual);
  if (activation == Activation::kRelu) return normalized.relu_();
  return activation ? ActivateByAten(*activation, normalized) : normalized;
}

at::Tensor BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                     int64_t groups, const Epilogue& epilogue) {
  if (training && state.num_batches_tracked.defined()) state.num_batches_tracked.add_(1);
  if (training && groups > 1) {
    return epilogue(Grouped::apply(input.contiguous(input.suggest_memory_format()), state.weight,
                                   state.bias, state, groups));
  }
  return epilogue(at::batch_norm(input, state.weight, state.bias, state.running_mean,
                                 state.running_var, training, state.momentum, state.epsilon,
                                 /*cudnn_enabled=*/true));
}

}  // namespace lockstep
