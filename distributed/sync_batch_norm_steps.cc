#include "distributed/sync_batch_norm_steps.h"

#include <torch/types.h>

namespace lockstep {
namespace {

using Saved = SyncBatchNormSteps::Saved;

std::vector<int64_t> BatchDimensions(const at::Tensor& x) {
  std::vector<int64_t> dimensions = {0};
  for (int64_t i = 2; i < x.dim(); ++i) dimensions.push_back(i);
  return dimensions;
}

// Shapes a [C] tensor to broadcast against `x`.
at::Tensor PerChannel(const at::Tensor& values, const at::Tensor& x) {
  std::vector<int64_t> shape(x.dim() - 1, 1);
  shape[0] = -1;
  return values.view(shape);
}

at::Tensor Centred(const at::Tensor& x, const at::Tensor& mean) { return x - PerChannel(mean, x); }

// Splits the ranks' statistics into the means, the variances or inverse stds, and the counts.
std::array<at::Tensor, 3> Columns(const at::Tensor& ranks) {
  const int64_t channels = ranks.size(1) / 2;
  return {ranks.narrow(1, 0, channels), ranks.narrow(1, channels, channels), ranks.select(1, -1)};
}

// The fused operators take their fast path only if both tensors have one layout.
at::Tensor LaidOutLike(const at::Tensor& dy, const at::Tensor& x) {
  return dy.contiguous(x.suggest_memory_format());
}

}  // namespace

const SyncBatchNormSteps& PlainSteps() {
  static constexpr SyncBatchNormSteps kSteps{
      .statistics =
          [](const at::Tensor& x, const BatchNormState& state) {
            if (x.numel() == 0) return state.weight.new_zeros({2 * x.size(1) + 1});
            const at::Tensor mean =
                x.mean(BatchDimensions(x), false, c10::promoteTypes(x.scalar_type(), at::kFloat));
            return at::cat({mean, Centred(x, mean).square_().mean(BatchDimensions(x)),
                            mean.new_full({1}, x.numel() / x.size(1))});
          },
      .join =
          [](const at::Tensor& /*x*/, const at::Tensor& ranks, const BatchNormState& state) {
            // Joining means and variances, not sums of squares, avoids cancellation.
            const auto [means, variances, counts] = Columns(ranks);
            const at::Tensor count = counts.sum();
            const at::Tensor share = (counts / count).unsqueeze(1);
            const at::Tensor mean = (share * means).sum(0);
            const at::Tensor variance = (share * (variances + (means - mean).square())).sum(0);
            state.running_mean.lerp_(mean, state.momentum);
            state.running_var.lerp_(variance * count / (count - 1).clamp_min(1), state.momentum);
            return Saved{state.weight, mean, (variance + state.epsilon).rsqrt(), counts};
          },
      .normalize =
          [](const at::Tensor& x, const Saved& saved, const at::Tensor& bias, double /*epsilon*/) {
            return Centred(x, saved.mean)
                .mul_(PerChannel(saved.inverse_std * saved.weight, x))
                .add_(PerChannel(bias, x))
                .to(x.dtype());
          },
      .gradient_sums =
          [](const at::Tensor& dy, const at::Tensor& x, const Saved& saved) {
            return at::stack({dy.sum(BatchDimensions(x), false, saved.mean.scalar_type()),
                              Centred(x, saved.mean).mul_(dy).sum(BatchDimensions(x))});
          },
      .input_gradient =
          [](const at::Tensor& dy, const at::Tensor& x, const Saved& saved,
             const at::Tensor& sums) {
            const at::Tensor means = sums / saved.counts.sum();
            return Centred(x, saved.mean)
                .mul_(PerChannel(-means[1] * saved.inverse_std.square(), x))
                .add_(dy)
                .sub_(PerChannel(means[0], x))
                .mul_(PerChannel(saved.inverse_std * saved.weight, x))
                .to(x.dtype());
          }};
  return kSteps;
}

const SyncBatchNormSteps& CudaSteps() {
  static constexpr SyncBatchNormSteps kSteps{
      .statistics =
          [](const at::Tensor& x, const BatchNormState& state) {
            // The join divides by each inverse std and by the running count, so a rank with no rows
            // sends ones, and a count that is too small to matter.
            if (x.numel() == 0) {
              return at::cat({state.weight.new_zeros({x.size(1)}), at::ones_like(state.weight),
                              state.weight.new_full({1}, 1e-20)});
            }
            const auto [mean, inverse_std] = at::batch_norm_stats(x, state.epsilon);
            return at::cat({mean, inverse_std, mean.new_full({1}, x.numel() / x.size(1))});
          },
      .join =
          [](const at::Tensor& x, const at::Tensor& ranks, const BatchNormState& state) {
            const auto [means, inverse_stds, counts] = Columns(ranks);
            const auto [mean, inverse_std] = at::batch_norm_gather_stats_with_counts(
                x, means, inverse_stds, state.running_mean, state.running_var, state.momentum,
                state.epsilon, counts);
            return Saved{state.weight, mean, inverse_std, counts};
          },
      .normalize =
          [](const at::Tensor& x, const Saved& saved, const at::Tensor& bias, double epsilon) {
            return at::batch_norm_elemt(x, saved.weight, bias, saved.mean, saved.inverse_std,
                                        epsilon);
          },
      .gradient_sums =
          [](const at::Tensor& dy, const at::Tensor& x, const Saved& saved) {
            const auto sums = at::batch_norm_backward_reduce(
                LaidOutLike(dy, x), x, saved.mean, saved.inverse_std, saved.weight,
                /*input_g=*/true, /*weight_g=*/true, /*bias_g=*/true);
            return at::stack({std::get<0>(sums), std::get<1>(sums)});
          },
      .input_gradient =
          [](const at::Tensor& dy, const at::Tensor& x, const Saved& saved,
             const at::Tensor& sums) {
            return at::batch_norm_backward_elemt(
                LaidOutLike(dy, x), x, saved.mean, saved.inverse_std, saved.weight, sums[0],
                sums[1],
                saved.counts.to(at::kInt, false, /*copy=*/true, at::MemoryFormat::Contiguous));
          }};
  return kSteps;
}

}  // namespace lockstep
