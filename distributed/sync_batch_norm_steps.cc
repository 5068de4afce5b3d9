#include "distributed/sync_batch_norm_steps.h"

#include <torch/torch.h>
namespace lockstep {
namespace {

using Saved = SyncBatchNormSteps::Saved;

// Every dimension but the channels.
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

// The fused operators take their fast path only if both tensors have one layout.
at::Tensor LaidOutLike(const at::Tensor& dy, const at::Tensor& x) {
  return dy.contiguous(x.suggest_memory_format());
}

}  // namespace

const SyncBatchNormSteps& PlainSteps() {
  static constexpr SyncBatchNormSteps kSteps{
      .moments =
          [](const at::Tensor& x, double /*epsilon*/) {
            const at::Tensor mean =
                x.mean(BatchDimensions(x), false, c10::promoteTypes(x.scalar_type(), at::kFloat));
            return at::stack({mean, Centred(x, mean).square_().mean(BatchDimensions(x))});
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
      .moments =
          [](const at::Tensor& x, double epsilon) {
            const auto [mean, inverse_std] = at::batch_norm_stats(x, epsilon);
            return at::stack({mean, (inverse_std.pow(-2) - epsilon).clamp_min_(0)});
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
            return at::batch_norm_backward_elemt(LaidOutLike(dy, x), x, saved.mean,
                                                 saved.inverse_std, saved.weight, sums[0], sums[1],
                                                 saved.counts.to(at::kInt));
          }};
  return kSteps;
}

}  // namespace lockstep
