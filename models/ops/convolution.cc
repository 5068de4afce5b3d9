#include "models/ops/convolution.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cpu/patch_convolution.h"
#include "models/ops/cpu/plain_float.h"
#include "models/ops/cpu/primitives.h"
#include "models/ops/cpu/winograd.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kChannelsLast = at::MemoryFormat::ChannelsLast;

ConvolutionShape ShapeOf(const at::Tensor& x, const at::Tensor& weight, int64_t stride) {
  return {x.size(0),      x.size(2),      x.size(3), x.size(1),
          weight.size(0), weight.size(2), stride,    x.size(1) / weight.size(1)};
}

struct Passes {
  using Pass = void (*)(const ConvolutionShape&, const float*, const float*, float*);

  static Passes FastestFor(const ConvolutionShape& shape) {
    if (SuitsWinograd(shape))
      return {WinogradForward, WinogradInputGradient, WinogradWeightGradient};
    if (SuitsPatches(shape)) return {PatchForward, PatchInputGradient, PatchWeightGradient};
    return {ConvolutionForward, ConvolutionInputGradient, ConvolutionWeightGradient};
  }

  Pass forward, input_gradient, weight_gradient;
};

struct Function : torch::autograd::Function<Function> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            int64_t stride) {
    const ConvolutionShape shape = ShapeOf(x, weight, stride);
    at::Tensor y =
        at::empty({shape.batch, shape.out, shape.Scaled(shape.height), shape.Scaled(shape.width)},
                  x.options(), kChannelsLast);
    Passes::FastestFor(shape).forward(shape, x.const_data_ptr<float>(),
                                      weight.const_data_ptr<float>(), y.data_ptr<float>());
    context->save_for_backward({x, weight});
    context->saved_data["stride"] = stride;
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& weight = saved[1];
    const ConvolutionShape shape = ShapeOf(x, weight, context->saved_data["stride"].toInt());
    const at::Tensor dy = gradients[0].contiguous(kChannelsLast);
    variable_list results(3);
    if (context->needs_input_grad(0)) {
      results[0] = at::empty_like(x);
      Passes::FastestFor(shape).input_gradient(shape, dy.const_data_ptr<float>(),
                                               weight.const_data_ptr<float>(),
                                               results[0].data_ptr<float>());
    }
    if (context->needs_input_grad(1)) {
      results[1] = at::empty_like(weight);
      Passes::FastestFor(shape).weight_gradient(shape, dy.const_data_ptr<float>(),
                                                x.const_data_ptr<float>(),
                                                results[1].data_ptr<float>());
    }
    return results;
  }
};

}  // namespace

at::Tensor Convolve(const at::Tensor& x, const at::Tensor& weight, int64_t stride, int64_t groups) {
  const bool fits = IsPlainCpuFloat(x) && IsPlainCpuFloat(weight) &&
                    x.size(1) == groups * weight.size(1) && x.is_contiguous(kChannelsLast) &&
                    weight.is_contiguous(kChannelsLast);
  return fits ? Function::apply(x, weight, stride)
              : at::conv2d(x, weight, {}, stride, weight.size(2) / 2, 1, groups);
}

}  // namespace lockstep
