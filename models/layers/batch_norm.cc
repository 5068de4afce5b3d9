#include "models/layers/batch_norm.h"

#include <torch/torch.h>

namespace lockstep {

at::Tensor Epilogue::operator()(const at::Tensor& normalized) const {
  if (residual.defined()) normalized.add_(residual);
  return relu ? normalized.relu_() : normalized;
}

at::Tensor BatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                     int64_t groups, const Epilogue& epilogue) {
  const auto normalize = [&](const at::Tensor& slice, bool first) {
    return at::batch_norm(slice, state.weight, state.bias,
                          first ? state.running_mean : at::Tensor(),
                          first ? state.running_var : at::Tensor(), training, state.momentum,
                          state.epsilon, /*cudnn_enabled=*/true);
  };
  if (!training || groups == 1) return epilogue(normalize(input, true));
  std::vector<at::Tensor> slices = input.chunk(groups);
  for (size_t i = 0; i < slices.size(); ++i) slices[i] = normalize(slices[i], i == 0);
  return epilogue(at::cat(slices));
}

}  // namespace lockstep
