#include "models/ops/cuda/transformer.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cuda/add_norm_kernels.h"
#include "models/ops/cuda/launch.h"
#include "models/ops/cuda/operators.h"

namespace lockstep::gpu {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;
using Optional = std::optional<at::Tensor>;

Optional IfDefined(const at::Tensor& x) { return x.defined() ? Optional(x) : std::nullopt; }
at::Tensor OrUndefined(const Optional& x) { return x.value_or(at::Tensor()); }

// Returns `x` if it is undefined, or contiguous and aligned, and otherwise a copy that is.
at::Tensor Aligned(const at::Tensor& x) {
  const bool fits =
      !x.defined() ||
      (x.is_contiguous() && reinterpret_cast<uintptr_t>(x.const_data_ptr()) % kVectorBytes == 0);
  return fits ? x : x.clone(at::MemoryFormat::Contiguous);
}

struct AddNormSettings final : torch::CustomClassHolder {
  at::Tensor kept, key;
  double dropout = 0, epsilon = 0;
  at::ScalarType dtype = at::kFloat;
  // These say which of the three results there are. Autograd takes no undefined one.
  bool has_sum = false, has_normed = false, has_wide = false;
  bool has_norm_bias = false;
};

struct AddNormFunction : torch::autograd::Function<AddNormFunction> {
  static variable_list forward(AutogradContext* context, const at::Tensor& residual,
                               const Optional& values, const Optional& bias, const Optional& scale,
                               const Optional& weight, const Optional& norm_bias,
                               const AddNormSettings& settings) {
    const at::AutoDispatchBelowAutograd below_autograd;
    const auto [sum, normed, wide, statistics] = OwnOperators().add_norm_forward.call(
        residual, OrUndefined(values), OrUndefined(bias), OrUndefined(scale), settings.kept,
        settings.key, settings.dropout, OrUndefined(weight), OrUndefined(norm_bias),
        settings.epsilon, settings.dtype, settings.has_wide);
    const at::Tensor& before_norm = values ? sum : residual;
    context->save_for_backward({weight ? before_norm : at::Tensor(), statistics,
                                OrUndefined(weight), scale ? *values : at::Tensor(),
                                OrUndefined(bias), OrUndefined(scale)});
    context->saved_data["settings"] =
        c10::IValue::make_capsule(c10::make_intrusive<AddNormSettings>(settings));
    context->set_materialize_grads(false);
    variable_list results = {sum, normed, wide};
    std::erase_if(results, std::not_fn(&at::Tensor::defined));
    return results;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto& [sum, statistics, weight, values, bias, scale] =
        std::tie(saved[0], saved[1], saved[2], saved[3], saved[4], saved[5]);
    const auto& settings =
        static_cast<AddNormSettings&>(*context->saved_data["settings"].toCapsule());
    auto next = gradients.begin();
    const auto take = [&](bool present) { return present ? Aligned(*next++) : at::Tensor(); };
    const at::Tensor d_sum = take(settings.has_sum), d_normed = take(settings.has_normed),
                     d_wide = take(settings.has_wide);

    const at::AutoDispatchBelowAutograd below_autograd;
    const auto [d_residual, d_values, parts] = OwnOperators().add_norm_backward.call(
        d_sum, d_normed, d_wide, sum, statistics, weight, values, bias, scale, settings.kept,
        settings.key, settings.dropout, settings.dtype, settings.has_sum);
    const at::Tensor vectors = parts.sum(0);
    const auto vector = [&](AddNormVector which, bool present) {
      return present ? vectors[which] : at::Tensor();
    };
    return {d_residual,
            d_values,
            vector(kBranchBias, bias.defined()),
            vector(kBranchScale, scale.defined()),
            vector(kNormWeight, weight.defined()),
            vector(kNormBias, settings.has_norm_bias),
            {}};
  }
};

struct ActivateFunction : torch::autograd::Function<ActivateFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const Optional& bias,
                            int64_t activation, bool gated) {
    context->save_for_backward({x, OrUndefined(bias)});
    context->saved_data["activation"] = activation;
    context->saved_data["gated"] = gated;
    const at::AutoDispatchBelowAutograd below_autograd;
    return OwnOperators().activate_forward.call(x, OrUndefined(bias), activation, gated);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::AutoDispatchBelowAutograd below_autograd;
    const auto [dx, parts] = OwnOperators().activate_backward.call(
        Aligned(gradients[0]), saved[0], saved[1], context->saved_data["activation"].toInt(),
        context->saved_data["gated"].toBool());
    return {dx, saved[1].defined() ? parts.sum(0) : at::Tensor(), {}, {}};
  }
};

struct DinoFunction : torch::autograd::Function<DinoFunction> {
  static variable_list forward(AutogradContext* context, const at::Tensor& student,
                               const at::Tensor& teacher, const at::Tensor& center,
                               const at::Tensor& temperature) {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    const auto [parts, terms] = OwnOperators().dino_loss_forward.call(
        student, teacher, center, temperature, kDinoStudentTemperature);
    context->save_for_backward({terms, student, teacher, center, temperature});
    context->set_materialize_grads(false);
    variable_list sums = parts.sum(0).unbind();
    context->mark_non_differentiable({sums[1]});
    return sums;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::AutoDispatchBelowAutograd below_autograd;
    return {OwnOperators().dino_loss_backward.call(gradients[0], saved[0], saved[1], saved[2],
                                                   saved[3], saved[4], kDinoStudentTemperature),
            {},
            {},
            {}};
  }
};

}  // namespace

bool CanRunAddNorm(const at::Tensor& residual) {
  return residual.scalar_type() == at::kFloat && residual.numel() > 0 &&
         residual.size(1) % kColumnsPerThread == 0 && residual.size(1) <= kMostNormColumns;
}

Stream AddNorm(const at::Tensor& residual, const Branch& branch, const NormWeights& norm,
               bool post_norm, at::ScalarType dtype,
               const std::optional<at::Generator>& generator) {
  AddNormSettings settings;
  settings.has_sum = branch.values.defined();
  settings.has_normed = norm.weight.defined();
  if (!settings.has_sum && !settings.has_normed) return {residual, residual};
  settings.has_wide = settings.has_normed && post_norm && dtype != at::kFloat;
  settings.has_norm_bias = norm.bias.defined();
  settings.kept = branch.kept;
  // The key is drawn on the device, so that each replay of a graph gets another.
  if (branch.dropout > 0) settings.key = residual.new_empty({1}, at::kLong).random_(generator);
  settings.dropout = branch.dropout;
  settings.epsilon = norm.epsilon;
  settings.dtype = dtype;
  const variable_list results = AddNormFunction::apply(
      Aligned(residual), IfDefined(Aligned(branch.values)), IfDefined(branch.bias),
      IfDefined(branch.scale), IfDefined(norm.weight), IfDefined(norm.bias), settings);
  const at::Tensor& sum = settings.has_sum ? results[0] : residual;
  if (!settings.has_normed) return {sum, sum};
  return {post_norm ? results.back() : sum, results[settings.has_sum ? 1 : 0]};
}

bool CanRunActivate(const at::Tensor& x, bool gated) {
  return HasKernelsFor(x.scalar_type()) && x.numel() > 0 &&
         x.size(1) % ((gated ? 2 : 1) * kColumnsPerThread) == 0;
}

at::Tensor Activate(Activation activation, const at::Tensor& x, const at::Tensor& bias,
                    bool gated) {
  return ActivateFunction::apply(Aligned(x), IfDefined(bias), static_cast<int64_t>(activation),
                                 gated);
}

bool CanRunDinoCrossEntropy(const at::Tensor& student) {
  return HasKernelsFor(student.scalar_type()) && student.numel() > 0;
}

DinoSums DinoCrossEntropy(const at::Tensor& student, const at::Tensor& teacher,
                          const at::Tensor& center, const at::Tensor& teacher_temperature) {
  const variable_list sums =
      DinoFunction::apply(Aligned(student), Aligned(teacher), center, teacher_temperature);
  return {sums[0], sums[1]};
}

}  // namespace lockstep::gpu
