#include "distributed/sync_batch_norm.h"

#include <torch/torch.h>

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Group : torch::CustomClassHolder {
  Group(Collectives& collectives, int size) : collectives(collectives), size(size) {}

  // Stacks the `mine` of each rank of this group. They are so small that gathering them from the
  // whole world costs no more than a communicator for each group would save.
  at::Tensor Gather(const at::Tensor& mine) const {
    return collectives.AllGather(mine.unsqueeze(0), collectives.size())
        .narrow(0, collectives.rank() / size * size, size);
  }

  Collectives& collectives;
  int size;
};

// Every dimension but the channels.
std::vector<int64_t> BatchDimensions(const at::Tensor& input) {
  std::vector<int64_t> dimensions = {0};
  for (int64_t i = 2; i < input.dim(); ++i) dimensions.push_back(i);
  return dimensions;
}

// Shapes a [C] tensor to broadcast against `input`.
at::Tensor PerChannel(const at::Tensor& values, const at::Tensor& input) {
  std::vector<int64_t> shape(input.dim() - 1, 1);
  shape[0] = -1;
  return values.view(shape);
}

struct Function : torch::autograd::Function<Function> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input,
                            const at::Tensor& weight, const at::Tensor& bias,
                            const BatchNormState& state, const c10::intrusive_ptr<Group>& group) {
    const at::Tensor x = input.to(weight.dtype());
    at::Tensor mean = at::zeros_like(weight);
    at::Tensor variance = mean;
    const int64_t rows = x.numel() / x.size(1);
    if (rows > 0) {
      mean = x.mean(BatchDimensions(x));
      variance = (x - PerChannel(mean, x)).square_().mean(BatchDimensions(x));
    }

    // Joining means and variances, not sums of squares, avoids cancellation.
    const at::Tensor ranks = group->Gather(at::stack({at::full_like(mean, rows), mean, variance}));
    const at::Tensor count = ranks.select(1, 0).sum(0);
    const at::Tensor share = ranks.select(1, 0) / count;
    mean = (share * ranks.select(1, 1)).sum(0);
    variance = (share * (ranks.select(1, 2) + (ranks.select(1, 1) - mean).square())).sum(0);
    state.running_mean.lerp_(mean, state.momentum);
    state.running_var.lerp_(variance * count / (count - 1).clamp_min(1), state.momentum);

    const at::Tensor inverse_std = (variance + state.epsilon).rsqrt();
    context->save_for_backward({input, weight, mean, inverse_std, count});
    context->saved_data["group"] = c10::IValue::make_capsule(group);
    return (x - PerChannel(mean, x))
        .mul_(PerChannel(inverse_std * weight, x))
        .add_(PerChannel(bias, x))
        .to(input.dtype());
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& input = saved[0];
    const at::Tensor& weight = saved[1];
    const at::Tensor& inverse_std = saved[3];
    const auto group =
        c10::static_intrusive_pointer_cast<Group>(context->saved_data["group"].toCapsule());

    const at::Tensor dy = gradients[0].to(weight.dtype());
    at::Tensor normalized =
        (input - PerChannel(saved[2], input)).mul_(PerChannel(inverse_std, input));
    const at::Tensor d_bias = dy.sum(BatchDimensions(dy));
    const at::Tensor d_weight = (dy * normalized).sum(BatchDimensions(dy));
    const at::Tensor means = group->Gather(at::stack({d_bias, d_weight})).sum(0) / saved[4];
    const at::Tensor d_input = normalized.mul_(PerChannel(-means[1], input))
                                   .add_(dy)
                                   .sub_(PerChannel(means[0], input))
                                   .mul_(PerChannel(inverse_std * weight, input));
    return {d_input.to(input.dtype()), d_weight, d_bias, {}, {}};
  }
};

}  // namespace

at::Tensor SyncBatchNorm(const at::Tensor& input, const BatchNormState& state,
                         Collectives& collectives, int ranks_per_group) {
  TORCH_CHECK(ranks_per_group > 0 && collectives.size() % ranks_per_group == 0,
              "ranks_per_group must divide the world size");
  return Function::apply(input, state.weight, state.bias, state,
                         c10::make_intrusive<Group>(collectives, ranks_per_group));
}

}  // namespace lockstep
