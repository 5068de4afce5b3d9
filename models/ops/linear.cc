#include "models/ops/linear.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cpu/packed_weights.h"
#include "models/ops/cpu/plain_float.h"
#include "models/ops/cpu/primitives.h"
#include "models/ops/weight_copies.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// `x` is contiguous, or its transpose is.
Matrix MatrixOf(const at::Tensor& x) {
  return x.is_contiguous() ? Matrix{x.const_data_ptr<float>(), x.size(0), x.size(1)}
                           : MatrixOf(x.t()).t();
}

const at::Tensor& GradientOf(const at::Tensor& parameter) {
  if (!parameter.grad().defined()) parameter.mutable_grad() = at::zeros_like(parameter);
  return parameter.grad();
}

struct LinearFunction : torch::autograd::Function<LinearFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& bias, bool accumulates) {
    at::Tensor y = x.new_empty({x.size(0), weight.size(0)});
    GemmWithBias(MatrixOf(x), MatrixOf(weight).t(), bias ? bias->const_data_ptr<float>() : nullptr,
                 y.data_ptr<float>());
    context->saved_data["accumulates"] = accumulates;
    context->save_for_backward({x, weight});
    context->saved_data["bias"] = bias.has_value();
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& weight = saved[1];
    const at::Tensor dy = gradients[0].contiguous();
    at::Tensor dx;
    if (context->needs_input_grad(0)) {
      dx = at::empty_like(x);
      Gemm(MatrixOf(dy), MatrixOf(weight), /*adds=*/false, dx.data_ptr<float>(), dx.size(1));
    }
    const bool accumulates = context->saved_data["accumulates"].toBool();
    at::Tensor d_weight;
    if (context->needs_input_grad(1)) {
      d_weight = accumulates ? GradientOf(weight) : weight.new_empty(weight.sizes());
      Gemm(MatrixOf(dy).t(), MatrixOf(x), accumulates, d_weight.data_ptr<float>(), weight.size(1));
    }
    return {dx,
            accumulates ? at::Tensor() : d_weight,
            context->saved_data["bias"].toBool() ? dy.sum(0) : at::Tensor(),
            {}};
  }
};

struct EmbedFunction : torch::autograd::Function<EmbedFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& table,
                            const at::Tensor& ids, int64_t padding) {
    context->save_for_backward({table, ids});
    context->saved_data["padding"] = padding;
    return table.index_select(0, ids);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor dy = gradients[0].contiguous();
    const int64_t width = dy.size(1);
    const int64_t padding = context->saved_data["padding"].toInt();
    float* const table = GradientOf(saved[0]).data_ptr<float>();
    const float* row = dy.const_data_ptr<float>();
    for (const int64_t id : std::span(saved[1].const_data_ptr<int64_t>(), dy.size(0))) {
      if (id != padding)
        std::transform(row, row + width, table + id * width, table + id * width, std::plus());
      row += width;
    }
    return {{}, {}, {}};
  }
};

bool IsParameter(const at::Tensor& weight) {
  return IsCpuFloat(weight) && weight.is_leaf() && weight.is_contiguous();
}

at::Tensor Apply(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                 bool accumulates) {
  if (!IsPlainCpuFloat(x) || !IsPlainCpuFloat(weight)) return at::linear(x, weight, bias);
  TORCH_CHECK(x.dim() == 2 && x.size(1) == weight.size(1), "cannot multiply ", x.sizes(), " by ",
              weight.sizes());
  return LinearFunction::apply(
      x.contiguous(), weight.t().is_contiguous() ? weight : weight.contiguous(),
      bias.defined() ? std::optional(bias.contiguous()) : std::nullopt, accumulates);
}

}  // namespace

at::Tensor Linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  if (PackedWeights* const packed = PackedWeights::InUse();
      packed != nullptr && IsParameter(weight))
    return packed->Linear(x, weight, bias);
  return Apply(x, weight, bias, /*accumulates=*/IsParameter(weight));
}

at::Tensor Affine(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  return Apply(x, weight, bias, /*accumulates=*/false);
}

std::vector<at::Tensor> Linears(const at::Tensor& x, const std::vector<at::Tensor>& weights,
                                const std::vector<at::Tensor>& biases) {
  if (!x.is_cpu())
    return at::linear(x, ProductOperand(weights), ProductOperand(biases))
        .chunk(std::ssize(weights), 1);

  std::vector<at::Tensor> outputs;
  for (size_t i = 0; i < weights.size(); ++i) outputs.push_back(Linear(x, weights[i], biases[i]));
  return outputs;
}

at::Tensor Embed(const at::Tensor& table, const at::Tensor& ids, int64_t padding) {
  return IsParameter(table) ? EmbedFunction::apply(table, ids.contiguous(), padding)
                            : at::embedding(table, ids, padding);
}

}  // namespace lockstep
