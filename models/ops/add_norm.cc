#include "models/ops/add_norm.h"

#include <ATen/autocast_mode.h>
#include <torch/types.h>

#include "models/ops/cpu/cpu_add_norm.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cuda/transformer.h"
#include "models/ops/dropout.h"

namespace lockstep {

at::ScalarType TypeOfProducts(c10::Device device) {
  if (device.is_cpu()) return CpuAutocastsToBf16() ? at::kBFloat16 : at::kFloat;
  return at::autocast::is_autocast_enabled(at::kCUDA) ? at::autocast::get_autocast_dtype(at::kCUDA)
                                                      : at::kFloat;
}

Stream AddNorm(const at::Tensor& residual, const Branch& branch, const NormWeights& norm,
               bool post_norm, bool own_kernel) {
  const at::ScalarType type = TypeOfProducts(residual.device());
  if (own_kernel) return gpu::AddNorm(residual.to(at::kFloat), branch, norm, post_norm, type);
  if (CanAddNormOnCpu(residual, branch) && (branch.values.defined() || norm.weight.defined()))
    return AddNormOnCpu(residual, branch, norm, post_norm, type);

  at::Tensor sum = residual;
  if (at::Tensor values = branch.values; values.defined()) {
    if (branch.bias.defined()) values = values + branch.bias;
    if (branch.scale.defined()) values = values * branch.scale;
    if (branch.kept.defined())
      values = (values.unflatten(0, {branch.kept.size(0), -1}) * branch.kept.view({-1, 1, 1}))
                   .flatten(0, 1);
    sum = DropoutAndAdd(values, branch.dropout, residual);
  }
  if (!norm.weight.defined()) return {sum, sum};
  const at::Tensor normed =
      at::layer_norm(sum, norm.weight.sizes(), norm.weight, norm.bias, norm.epsilon);
  return {post_norm ? normed : sum, normed};
}

}  // namespace lockstep
