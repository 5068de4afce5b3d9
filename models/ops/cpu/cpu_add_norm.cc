#include "models/ops/cpu/cpu_add_norm.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include <algorithm>

#include "models/ops/cpu/add_norm_kernels.h"
#include "models/ops/cpu/dropout_mask.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Settings final : torch::CustomClassHolder {
  DropoutMask mask;
  double epsilon = 0;
  bool post_norm = false;
  at::ScalarType input_type = at::kFloat;
  std::optional<at::ScalarType> branch_type;
};

// The tensors that both passes read, in the order in which they are saved.
enum Saved { kSum, kStatistics, kBranch, kScale, kKept, kWeight, kBias };

AddNormOperands OperandsOf(const variable_list& saved, const Settings& settings) {
  return {
      .columns = saved[kSum].size(1),
      .branch = ActivationsOf(saved[kBranch]),
      .scale = FloatsOf(saved[kScale]),
      .kept = FloatsOf(saved[kKept]),
      .rows_per_sequence = saved[kKept].defined() ? saved[kSum].size(0) / saved[kKept].size(0) : 1,
      .mask = settings.mask,
      .weight = FloatsOf(saved[kWeight]),
      .bias = FloatsOf(saved[kBias]),
      .epsilon = static_cast<float>(settings.epsilon),
      .sum = FloatsOf(saved[kSum]),
      .statistics = FloatsOf(saved[kStatistics])};
}

int64_t RowsPerChunk(const at::Tensor& x) {
  return std::max<int64_t>(1, kChunkElements / x.size(1));
}

at::Tensor Contiguous(const at::Tensor& x) { return x.defined() ? x.contiguous() : x; }

// It returns the stream, and then the input if that is another tensor.
struct Function : torch::autograd::Function<Function> {
  using Optional = std::optional<at::Tensor>;

  static variable_list forward(AutogradContext* context, const at::Tensor& residual,
                               const Optional& branch, const Optional& scale, const Optional& kept,
                               const Optional& weight, const Optional& bias,
                               const c10::intrusive_ptr<Settings>& settings) {
    variable_list saved = {branch ? at::empty_like(residual) : residual,
                           residual.new_empty({residual.size(0), 2})};
    for (const Optional* each : {&branch, &scale, &kept, &weight, &bias})
      saved.push_back(each->value_or(at::Tensor()));
    const at::Tensor normed =
        weight ? at::empty_like(residual, settings->input_type) : at::Tensor();
    const at::Tensor normed_floats = settings->post_norm && settings->input_type != at::kFloat
                                         ? at::empty_like(residual)
                                         : at::Tensor();
    const AddNormOperands operands = OperandsOf(saved, *settings);
    ParallelForChunks(residual.size(0), RowsPerChunk(residual), [&](int64_t first, int64_t count) {
      AddNormRows(operands, first, count, FloatsOf(residual), ActivationsOf(normed),
                  FloatsOf(normed_floats));
    });

    variable_list outputs = {settings->post_norm ? normed_floats : saved[kSum], normed};
    std::erase_if(outputs, [](const at::Tensor& each) { return !each.defined(); });
    if (!scale) saved[kBranch].reset();  // Only the scale's gradient needs its values.
    context->save_for_backward(saved);
    context->saved_data["settings"] = c10::IValue::make_capsule(settings);
    context->set_materialize_grads(false);
    return outputs;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const auto& settings = static_cast<Settings&>(*context->saved_data["settings"].toCapsule());
    const at::Tensor& sum = saved[kSum];
    const bool has_norm = saved[kWeight].defined();
    at::Tensor d_stream = Contiguous(gradients[0]);
    if (!has_norm && !d_stream.defined()) d_stream = at::zeros_like(sum);
    const at::Tensor d_input = gradients.size() > 1 ? Contiguous(gradients[1]) : at::Tensor();

    const int64_t rows = RowsPerChunk(sum);
    const at::Tensor d_residual = has_norm ? at::empty_like(sum) : d_stream;
    const at::Tensor d_branch =
        settings.branch_type ? at::empty_like(sum, *settings.branch_type) : at::Tensor();
    const at::Tensor parts = sum.new_zeros({(sum.size(0) + rows - 1) / rows, 3, sum.size(1)});
    const AddNormOperands operands = OperandsOf(saved, settings);
    ParallelForChunks(sum.size(0), rows, [&](int64_t first, int64_t count) {
      AddNormRowsBackward(operands, first, count,
                          {.sum = settings.post_norm ? nullptr : FloatsOf(d_stream),
                           .normed = ActivationsOf(d_input),
                           .normed_floats = settings.post_norm ? FloatsOf(d_stream) : nullptr,
                           .residual = FloatsOf(d_residual),
                           .branch = ActivationsOf(d_branch),
                           .parameters = FloatsOf(parts) + first / rows * parts.stride(0)});
    });

    const at::Tensor sums = parts.sum(0);
    const auto of = [&](Saved parameter, int row) {
      return saved[parameter].defined() ? sums[row] : at::Tensor();
    };
    return {d_residual, d_branch, of(kScale, 2), {}, of(kWeight, 0), of(kBias, 1), {}};
  }
};

}  // namespace

bool CanAddNormOnCpu(const at::Tensor& residual, const Branch& branch) {
  return IsCpuFloat(residual) && !branch.bias.defined() && branch.dropout < 1 &&
         (!branch.values.defined() || IsCpuActivations(branch.values));
}

Stream AddNormOnCpu(const at::Tensor& residual, const Branch& branch, const NormWeights& norm,
                    bool post_norm, at::ScalarType input_type) {
  const auto settings = c10::make_intrusive<Settings>();
  if (branch.dropout > 0) settings->mask = DrawDropoutMask(branch.dropout);
  if (branch.values.defined()) settings->branch_type = branch.values.scalar_type();
  settings->epsilon = norm.epsilon;
  settings->post_norm = post_norm && norm.weight.defined();
  settings->input_type = input_type;

  const at::Tensor kept = branch.kept.defined() ? branch.kept.to(at::kFloat) : branch.kept;
  const variable_list outputs = Function::apply(
      residual.contiguous(), IfDefined(Contiguous(branch.values)), IfDefined(branch.scale),
      IfDefined(kept), IfDefined(norm.weight), IfDefined(norm.bias), settings);
  return {outputs.front(), outputs.back()};
}

}  // namespace lockstep
