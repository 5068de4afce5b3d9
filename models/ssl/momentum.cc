#include "models/ssl/momentum.h"

#include <torch/types.h>
#include <torch/utils.h>

namespace lockstep {

void MoveAverages(at::TensorList averages, at::TensorList values, const at::Tensor& m) {
  if (m.is_cpu()) return at::_foreach_lerp_(averages, values, 1 - *m.const_data_ptr<double>());
  // WeightCopies goes by the versions, which not every implementation of _foreach_add_ raises.
  for (const at::Tensor& average : averages) average.unsafeGetTensorImpl()->bump_version();
  // The fused lerp takes its weight only from the host.
  const std::vector<at::Tensor> moves = at::_foreach_sub(values, averages);
  at::_foreach_mul_(moves, 1 - m);
  at::_foreach_add_(averages, moves);
}

MomentumTarget::MomentumTarget(const torch::nn::Module& online, const torch::nn::Module& target,
                               bool eman)
    : online_(online.parameters()), target_(target.parameters()) {
  for (const at::Tensor& parameter : target_) parameter.requires_grad_(false);
  if (!eman) return;
  for (const at::Tensor& buffer : online.buffers()) {
    (buffer.is_floating_point() ? online_statistics_ : online_counters_).push_back(buffer);
  }
  online_.insert(online_.end(), online_statistics_.begin(), online_statistics_.end());
  for (const at::Tensor& buffer : target.buffers()) {
    (buffer.is_floating_point() ? target_ : target_counters_).push_back(buffer);
  }
}

void MomentumTarget::Update(const at::Tensor& m, Collectives& collectives) const {
  const torch::NoGradGuard no_grad;
  if (!online_statistics_.empty()) {
    collectives.Broadcast(online_statistics_);
    at::_foreach_copy_(target_counters_, online_counters_);
  }
  MoveAverages(target_, online_, m);
}

void MomentumTarget::CopyParameters() const {
  const torch::NoGradGuard no_grad;
  at::_foreach_copy_(target_, online_);
}

}  // namespace lockstep
