#include "models/ops/activation.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"
#include "models/ops/cuda/transformer.h"
#include "models/ops/plain/activation.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct OnCpu : torch::autograd::Function<OnCpu> {
  static at::Tensor Run(Activation activation, const at::Tensor& x, const at::Tensor& dy) {
    at::Tensor out = at::empty_like(x);
    ParallelForChunks(x.numel(), kChunkElements, [&](int64_t first, int64_t count) {
      ApplyActivation(activation, count, ActivationsOf(x) + first, ActivationsOf(dy) + first,
                      ActivationsOf(out) + first);
    });
    return out;
  }

  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, Activation activation) {
    context->save_for_backward({x});
    context->saved_data["activation"] = static_cast<int64_t>(activation);
    return Run(activation, x, {});
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto activation = static_cast<Activation>(context->saved_data["activation"].toInt());
    return {Run(activation, context->get_saved_variables()[0], gradients[0].contiguous()), {}};
  }
};

}  // namespace

at::Tensor Activate(Activation activation, const at::Tensor& x) {
  const bool fits = HasCpuKernel(activation) && IsCpuActivations(x) && x.is_contiguous();
  return fits ? OnCpu::apply(x, activation) : ActivateByAten(activation, x);
}

at::Tensor Activate(Activation activation, const at::Tensor& x, const at::Tensor& bias, bool gated,
                    bool own_kernel) {
  if (own_kernel) return gpu::Activate(activation, x, bias, gated);

  const at::Tensor biased = bias.defined() ? x + bias : x;
  if (!gated) return Activate(activation, biased);
  const std::vector<at::Tensor> halves = biased.chunk(2, 1);
  return Activate(activation, halves[0]) * halves[1];
}

bool CanFuseActivation(const at::Tensor& weight, bool gated) {
  return gpu::CanRunActivate(weight.t(), gated);
}

}  // namespace lockstep
