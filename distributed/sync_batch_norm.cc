#include "distributed/sync_batch_norm.h"

#include <torch/torch.h>

#include "distributed/sync_batch_norm_steps.h"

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

const SyncBatchNormSteps& StepsFor(const at::Tensor& x) {
  return x.is_cuda() ? CudaSteps() : PlainSteps();
}

struct Function : torch::autograd::Function<Function> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& bias, const BatchNormState& state,
                            const c10::intrusive_ptr<Group>& group) {
    const int64_t rows = x.numel() / x.size(1);
    const at::Tensor moments =
        rows > 0 ? StepsFor(x).moments(x, state.epsilon) : weight.new_zeros({2, x.size(1)});

    // Joining means and variances, not sums of squares, avoids cancellation.
    const at::Tensor ranks =
        group->Gather(at::cat({moments, at::full_like(weight, rows).unsqueeze(0)}));
    const at::Tensor counts = ranks.select(1, 2).select(1, 0);
    const at::Tensor count = counts.sum();
    const at::Tensor share = (counts / count).unsqueeze(1);
    const at::Tensor mean = (share * ranks.select(1, 0)).sum(0);
    const at::Tensor variance =
        (share * (ranks.select(1, 1) + (ranks.select(1, 0) - mean).square())).sum(0);
    state.running_mean.lerp_(mean, state.momentum);
    state.running_var.lerp_(variance * count / (count - 1).clamp_min(1), state.momentum);

    const SyncBatchNormSteps::Saved saved{weight, mean, (variance + state.epsilon).rsqrt(),
                                          counts.contiguous()};
    context->save_for_backward({x, saved.weight, saved.mean, saved.inverse_std, saved.counts});
    context->saved_data["group"] = c10::IValue::make_capsule(group);
    return rows > 0 ? StepsFor(x).normalize(x, saved, bias, state.epsilon) : at::empty_like(x);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list tensors = context->get_saved_variables();
    const at::Tensor& x = tensors[0];
    const at::Tensor& dy = gradients[0];
    const SyncBatchNormSteps::Saved saved{tensors[1], tensors[2], tensors[3], tensors[4]};
    const auto group =
        c10::static_intrusive_pointer_cast<Group>(context->saved_data["group"].toCapsule());

    const bool empty = x.numel() == 0;
    const at::Tensor sums =
        empty ? saved.weight.new_zeros({2, x.size(1)}) : StepsFor(x).gradient_sums(dy, x, saved);
    const at::Tensor totals = group->Gather(sums).sum(0);
    return {empty ? dy : StepsFor(x).input_gradient(dy, x, saved, totals),
            sums[1] * saved.inverse_std,
            sums[0],
            {},
            {}};
  }
};

}  // namespace

at::Tensor SyncBatchNorm(const at::Tensor& input, const BatchNormState& state,
                         Collectives& collectives, int ranks_per_group) {
  TORCH_CHECK(ranks_per_group > 0 && collectives.size() % ranks_per_group == 0,
              "ranks_per_group must divide the world size");
  return Function::apply(input.contiguous(input.suggest_memory_format()), state.weight, state.bias,
                         state, c10::make_intrusive<Group>(collectives, ranks_per_group));
}

}  // namespace lockstep
