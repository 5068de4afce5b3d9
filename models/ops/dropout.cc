#include "models/ops/dropout.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cpu/dropout_mask.h"
#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::Tensor Apply(DropoutMask mask, const at::Tensor& x, const float* residual) {
  at::Tensor y = at::empty_like(x);
  const float* const in = x.const_data_ptr<float>();
  float* const out = y.data_ptr<float>();
  ParallelForChunks(x.numel(), kChunkElements, [&](int64_t first, int64_t count) {
    ApplyDropout(mask, first, count, in + first, residual != nullptr ? residual + first : nullptr,
                 out + first);
  });
  return y;
}

struct Function : torch::autograd::Function<Function> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& residual, DropoutMask mask) {
    context->saved_data["key"] = static_cast<int64_t>(mask.key);
    context->saved_data["probability"] = mask.probability;
    return Apply(mask, x, residual.const_data_ptr<float>());
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const DropoutMask mask{static_cast<uint64_t>(context->saved_data["key"].toInt()),
                           static_cast<float>(context->saved_data["probability"].toDouble())};
    return {Apply(mask, gradients[0].contiguous(), nullptr), gradients[0], {}};
  }
};

}  // namespace

at::Tensor DropoutAndAdd(const at::Tensor& x, double probability, const at::Tensor& residual) {
  if (probability <= 0 || probability >= 1 || !IsCpuFloat(residual) ||
      x.scalar_type() == at::kDouble || x.sizes() != residual.sizes()) {
    return at::dropout(x, probability, /*train=*/true) + residual;
  }
  return Function::apply(x.to(at::kFloat).contiguous(), residual.contiguous(),
                         DrawDropoutMask(probability));
}

}  // namespace lockstep
