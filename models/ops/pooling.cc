#include "models/ops/pooling.h"

#include <torch/autograd.h>

#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

bool SuitsCpu(const at::Tensor& x) { return IsCpuActivations(x) && x.is_contiguous(kChannelsLast); }

int64_t PixelsOf(const at::Tensor& x) { return x.size(2) * x.size(3); }

Activations ImageOf(const at::Tensor& x, int64_t image) {
  return x.defined() ? ActivationsOf(x) + image * (x.numel() / x.size(0)) : Activations();
}

// Sums x, or x * weights, over each image's pixels.
at::Tensor SumPixels(const at::Tensor& x, const at::Tensor& weights = {}) {
  at::Tensor sums = at::zeros({x.size(0), x.size(1)});
  ParallelFor(x.size(0), [&](int64_t i) {
    AddRows(PixelsOf(x), x.size(1), ImageOf(x, i), ImageOf(weights, i), ImageOf(sums, i).floats());
  });
  return sums;
}

// Returns x * factors + shifts. The last two are [N, C] in float32, and `shifts` may be undefined.
at::Tensor ScalePixels(const at::Tensor& x, const at::Tensor& factors,
                       const at::Tensor& shifts = {}) {
  at::Tensor y = at::empty_like(x, kChannelsLast);
  ParallelFor(x.size(0), [&](int64_t i) {
    ScaleRows(PixelsOf(x), x.size(1), ImageOf(x, i), ImageOf(factors, i).floats(),
              ImageOf(shifts, i).floats(), ImageOf(y, i));
  });
  return y;
}

// The gate reads x twice. Excite passes its gradient on unscaled, and Squeeze applies these factors
// to it, so that one pass over memory gives the whole gradient of x.
struct Factors final : torch::CustomClassHolder {
  at::Tensor values;
};

// Returns x again, for Excite, and its means.
struct Squeeze : torch::autograd::Function<Squeeze> {
  static variable_list forward(AutogradContext* context, const at::Tensor& x,
                               const c10::intrusive_ptr<Factors>& factors) {
    context->saved_data["factors"] = c10::IValue::make_capsule(factors);
    return {x, SumPixels(x) / PixelsOf(x)};
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const at::Tensor& factors =
        static_cast<Factors&>(*context->saved_data["factors"].toCapsule()).values;
    return {
        ScalePixels(gradients[0], factors, (gradients[1] / PixelsOf(gradients[0])).contiguous()),
        {}};
  }
};

struct Excite : torch::autograd::Function<Excite> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& factors) {
    context->save_for_backward({x});
    return ScalePixels(x, factors);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const at::Tensor dy = gradients[0].contiguous(kChannelsLast);
    return {dy, SumPixels(context->get_saved_variables()[0], dy)};
  }
};

}  // namespace

at::Tensor MaxPool(const at::Tensor& x) {
  if (!SuitsCpu(x) || x.requires_grad()) return at::max_pool2d(x, 3, 2, 1);
  at::Tensor y = at::empty({x.size(0), x.size(1), (x.size(2) + 1) / 2, (x.size(3) + 1) / 2},
                           x.options(), kChannelsLast);
  ParallelFor(x.size(0), [&](int64_t i) {
    MaxPoolImage(x.size(2), x.size(3), x.size(1), ImageOf(x, i), ImageOf(y, i));
  });
  return y;
}

at::Tensor MeanOfPixels(const at::Tensor& x) {
  if (SuitsCpu(x) && !x.requires_grad()) return SumPixels(x) / PixelsOf(x);
  return at::adaptive_avg_pool2d(x, {1, 1}).flatten(1);
}

at::Tensor Gate(const at::Tensor& x,
                const std::function<at::Tensor(const at::Tensor&)>& factors_of) {
  if (!SuitsCpu(x)) return x * factors_of(MeanOfPixels(x)).unsqueeze(2).unsqueeze(3);
  const auto kept = c10::make_intrusive<Factors>();
  const variable_list squeezed = Squeeze::apply(x, kept);
  const at::Tensor factors = factors_of(squeezed[1]).to(at::kFloat).contiguous();
  kept->values = factors.detach();
  return Excite::apply(squeezed[0], factors);
}

}  // namespace lockstep
