#include "models/ops/activation.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cpu/parallel.h"
#include "models/ops/cpu/plain_float.h"
#include "models/ops/cpu/primitives.h"
#include "models/ops/cuda/transformer.h"

namespace lockstep {
namespace {

struct CpuGelu : torch::autograd::Function<CpuGelu> {
  static at::Tensor Run(const at::Tensor& x, const float* dy) {
    constexpr int64_t kChunk = 1 << 15;
    at::Tensor out = at::empty_like(x);
    const float* const from = x.const_data_ptr<float>();
    float* const to = out.data_ptr<float>();
    ParallelFor((x.numel() + kChunk - 1) / kChunk, [&](int64_t chunk) {
      const int64_t first = chunk * kChunk;
      Gelu(std::min(kChunk, x.numel() - first), from + first, dy != nullptr ? dy + first : nullptr,
           to + first);
    });
    return out;
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x) {
    context->save_for_backward({x});
    return Run(x, nullptr);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& gradients) {
    return {
        Run(context->get_saved_variables()[0], gradients[0].contiguous().const_data_ptr<float>())};
  }
};

}  // namespace

at::Tensor Activate(Activation activation, const at::Tensor& x) {
  switch (activation) {
    case Activation::kGelu:
      return IsCpuFloat(x) && x.is_contiguous() ? CpuGelu::apply(x) : at::gelu(x);
    case Activation::kTanhGelu:
      return at::gelu(x, "tanh");
    case Activation::kRelu:
      return x.relu();
    case Activation::kTanh:
      return x.tanh();
    case Activation::kSilu:
      return at::silu(x);
  }
  return {};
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
