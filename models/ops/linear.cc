#include "models/ops/linear.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/activation.h"
#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/gemm.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/packed/int8_layer.h"
#include "models/ops/cpu/packed/packed_matrix.h"
#include "models/ops/cpu/packed/packed_weights.h"
#include "models/ops/cpu/product.h"
#include "models/ops/cpu/row_sums.h"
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

// Returns the weight for the forward product, or for that of the input's gradient.
std::shared_ptr<const PackedMatrix> Packed(const at::Tensor& weight, bool is_parameter,
                                           PackedWeights::Form form) {
  const at::ScalarType type = form == PackedWeights::Form::kFloat ? at::kFloat : at::kBFloat16;
  const auto pack = [&] {
    return PackedMatrix(
        form == PackedWeights::Form::kBackward ? weight.flatten(1) : weight.flatten(1).t(), type);
  };
  return is_parameter ? PackedWeights::Of(weight, form, pack)
                      : std::make_shared<PackedMatrix>(pack());
}

// The products have the type of `x`, and the weight's gradient is in float32.
struct LinearFunction : torch::autograd::Function<LinearFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const std::optional<at::Tensor>& given_bias, bool is_parameter) {
    context->save_for_backward({x, weight});
    context->saved_data["is_parameter"] = is_parameter;
    context->saved_data["bias"] = given_bias.has_value();

    const at::Tensor bias = given_bias.value_or(at::Tensor());
    if (x.scalar_type() == at::kBFloat16)
      return MultiplyPacked(x, *Packed(weight, is_parameter, PackedWeights::Form::kForward), bias);
    at::Tensor y = x.new_empty({x.size(0), weight.size(0)});
    GemmWithBias(MatrixOf(x), MatrixOf(weight.flatten(1)).t(), FloatsOf(bias), FloatsOf(y));
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& weight = saved[1];
    const at::Tensor dy = gradients[0].contiguous();
    const bool is_bf16 = x.scalar_type() == at::kBFloat16;
    const bool is_parameter = context->saved_data["is_parameter"].toBool();

    at::Tensor dx;
    if (context->needs_input_grad(0) && is_bf16) {
      dx = MultiplyPacked(dy, *Packed(weight, is_parameter, PackedWeights::Form::kBackward), {});
    } else if (context->needs_input_grad(0)) {
      dx = at::empty_like(x);
      Gemm(MatrixOf(dy), MatrixOf(weight.flatten(1)), /*adds=*/false, FloatsOf(dx), dx.size(1));
    }

    at::Tensor d_weight;
    if (context->needs_input_grad(1)) {
      d_weight = is_parameter ? GradientOf(weight) : weight.new_empty(weight.sizes());
      if (is_bf16) {
        MultiplyTransposedInBf16(x.size(0), ActivationsOf(dy), dy.size(1), ActivationsOf(x),
                                 x.size(1), /*adds=*/is_parameter, FloatsOf(d_weight));
      } else {
        Gemm(MatrixOf(dy).t(), MatrixOf(x), /*adds=*/is_parameter, FloatsOf(d_weight), x.size(1));
      }
    }
    return {dx,
            is_parameter ? at::Tensor() : d_weight,
            context->saved_data["bias"].toBool() ? SumOfRows(dy) : at::Tensor(),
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

bool SuitsInt8(const at::Tensor& x, const at::Tensor& weight) {
  return PackedWeights::Quantizes() && IsParameter(weight) && IsCpuActivations(x);
}

void CheckSizes(const at::Tensor& x, const at::Tensor& weight) {
  TORCH_CHECK(x.dim() == 2 && x.size(1) * weight.size(0) == weight.numel(), "cannot multiply ",
              x.sizes(), " by ", weight.sizes());
}

at::Tensor Apply(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                 bool is_parameter) {
  const bool is_bf16 = SuitsBf16Product(x, weight);
  if (!is_bf16 && !(IsPlainCpuFloat(x) && IsCpuFloat(weight)))
    return at::linear(x, weight.flatten(1), bias);
  CheckSizes(x, weight);
  return LinearFunction::apply(
      (is_bf16 ? x.to(at::kBFloat16) : x).contiguous(),
      weight.dim() == 2 && weight.t().is_contiguous() ? weight : weight.contiguous(),
      IfDefined(bias.defined() ? bias.to(at::kFloat).contiguous() : bias), is_parameter);
}

}  // namespace

at::Tensor Linear(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias,
                  std::optional<Activation> activation) {
  at::Tensor y;
  if (SuitsInt8(x, weight)) {
    CheckSizes(x, weight);
    const auto layer = PackedWeights::Of(weight, PackedWeights::Form::kInt8,
                                         [&] { return Int8Linear(weight.flatten(1), {}, bias); });
    // The wide states within an MLP are only quantised again, so bfloat16 is enough for them.
    const bool is_inner = activation == Activation::kGelu && weight.size(0) >= 2 * x.size(1);
    if (activation && HasCpuKernel(*activation))
      return (*layer)(x.contiguous(), {{}, activation}, is_inner ? at::kBFloat16 : at::kFloat);
    y = (*layer)(x.contiguous(), {});
  } else if (PackedWeights::InUse() != nullptr && !at::GradMode::is_enabled() &&
             IsParameter(weight) && IsPlainCpuFloat(x) && !MultiplySuitsProcessor()) {
    CheckSizes(x, weight);
    y = MultiplyPacked(x.contiguous(),
                       *Packed(weight, /*is_parameter=*/true, PackedWeights::Form::kFloat), bias);
  } else {
    y = Apply(x, weight, bias, IsParameter(weight));
  }
  return activation ? Activate(*activation, y) : y;
}

at::Tensor Affine(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  return Apply(x, weight, bias, /*is_parameter=*/false);
}

std::vector<at::Tensor> Linears(const at::Tensor& x, const std::vector<at::Tensor>& weights,
                                const std::vector<at::Tensor>& biases) {
  if (!x.is_cpu())
    return at::linear(x, ProductOperand(weights), ProductOperand(biases))
        .chunk(std::ssize(weights), 1);

  if (SuitsInt8(x, weights[0])) {
    CheckSizes(x, weights[0]);
    const auto layer = PackedWeights::Of(weights[0], PackedWeights::Form::kJoinedInt8, [&] {
      return Int8Linear(at::cat(weights), {}, at::cat(biases));
    });
    return (*layer)(x.contiguous(), {}).chunk(std::ssize(weights), 1);
  }

  std::vector<at::Tensor> outputs;
  for (size_t i = 0; i < weights.size(); ++i) outputs.push_back(Linear(x, weights[i], biases[i]));
  return outputs;
}

at::Tensor Embed(const at::Tensor& table, const at::Tensor& ids, int64_t padding) {
  return IsParameter(table) ? EmbedFunction::apply(table, ids.contiguous(), padding)
                            : at::embedding(table, ids, padding);
}

}  // namespace lockstep
