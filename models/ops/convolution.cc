#include "models/ops/convolution.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cpu/convolution/depthwise.h"
#include "models/ops/cpu/convolution/direct.h"
#include "models/ops/cpu/convolution/patch_convolution.h"
#include "models/ops/cpu/convolution/winograd.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/row_sums.h"
#include "models/ops/plain/pixel_rows.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

template <auto kPass>
void InFloat(const ConvolutionShape& shape, Activations a, Activations b, Activations out) {
  kPass(shape, a.floats(), b.floats(), out.floats());
}

struct Passes {
  using Pass = void (*)(const ConvolutionShape&, Activations, Activations, Activations);

  static Passes FastestFor(const ConvolutionShape& shape, const at::Tensor& x) {
    if (SuitsDepthwise(shape)) return {nullptr, DepthwiseInputGradient, DepthwiseWeightGradient};
    if (IsCpuFloat(x) && SuitsWinograd(shape))
      return {InFloat<WinogradForward>, InFloat<WinogradInputGradient>,
              InFloat<WinogradWeightGradient>};
    if (IsCpuFloat(x) && SuitsPatches(shape))
      return {InFloat<PatchForward>, InFloat<PatchInputGradient>, InFloat<PatchWeightGradient>};
    return {DirectForward, DirectInputGradient, DirectWeightGradient};
  }

  Pass forward;  // A depthwise convolution's also takes a bias, and is not here.
  Pass input_gradient, weight_gradient;
};

struct Function : torch::autograd::Function<Function> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& bias, int64_t stride) {
    const ConvolutionShape shape = ShapeOf(x, weight, stride);
    at::Tensor y =
        at::empty({shape.batch, shape.out, shape.Scaled(shape.height), shape.Scaled(shape.width)},
                  x.options(), kChannelsLast);
    if (SuitsDepthwise(shape)) {
      DepthwiseForward(shape, ActivationsOf(x), ActivationsOf(weight),
                       bias ? FloatsOf(*bias) : nullptr, ActivationsOf(y));
    } else {
      Passes::FastestFor(shape, x).forward(shape, ActivationsOf(x), ActivationsOf(weight),
                                           ActivationsOf(y));
      if (bias) y += bias->view({-1, 1, 1});
    }
    context->save_for_backward({x, weight});
    context->saved_data["stride"] = stride;
    context->saved_data["bias"] = bias.has_value();
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& weight = saved[1];
    const ConvolutionShape shape = ShapeOf(x, weight, context->saved_data["stride"].toInt());
    const Passes passes = Passes::FastestFor(shape, x);
    const at::Tensor dy = gradients[0].contiguous(kChannelsLast);
    variable_list results(4);
    if (context->needs_input_grad(0)) {
      results[0] = at::empty_like(x);
      passes.input_gradient(shape, ActivationsOf(dy), ActivationsOf(weight),
                            ActivationsOf(results[0]));
    }
    if (context->needs_input_grad(1)) {
      results[1] = at::empty_like(weight);
      passes.weight_gradient(shape, ActivationsOf(dy), ActivationsOf(x), ActivationsOf(results[1]));
    }
    if (context->saved_data["bias"].toBool()) results[2] = SumOfRows(PixelRows(dy));
    return results;
  }
};

}  // namespace

ConvolutionShape ShapeOf(const at::Tensor& x, const at::Tensor& weight, int64_t stride) {
  return {x.size(0),      x.size(2),      x.size(3), x.size(1),
          weight.size(0), weight.size(2), stride,    x.size(1) / weight.size(1)};
}

at::Tensor Convolve(const at::Tensor& x, const at::Tensor& weight, int64_t stride, int64_t groups,
                    const at::Tensor& bias) {
  if (IsCpuActivations(x) && IsCpuFloat(weight) && x.size(1) == groups * weight.size(1) &&
      x.is_contiguous(kChannelsLast) && weight.is_contiguous(kChannelsLast)) {
    if (SuitsDepthwise(ShapeOf(x, weight, stride)))
      return Function::apply(x, weight, IfDefined(bias), stride);
    if (IsPlainCpuFloat(weight))
      return Function::apply(x.to(at::kFloat), weight, IfDefined(bias), stride);
    if (SuitsBf16Product(x, weight)) {
      // In bfloat16, oneDNN 3.13 gives a wrong weight gradient for a map that is narrower than the
      // filter.
      const at::Tensor rounded = x.to(at::kBFloat16);
      const bool is_narrow = std::min(x.size(2), x.size(3)) < weight.size(2);
      return Function::apply(is_narrow ? rounded.to(at::kFloat) : rounded, weight, IfDefined(bias),
                             stride)
          .to(at::kBFloat16);
    }
  }
  return at::conv2d(x, weight, bias, stride, weight.size(2) / 2, 1, groups);
}

}  // namespace lockstep
