#include "models/layers/norm.h"

#include <torch/types.h>

#include <numeric>

namespace lockstep {
namespace {

class BatchNormLayer final : public Norm {
 public:
  BatchNormLayer(int64_t channels, const NormOptions& options)
      : options_(options),
        state_{.weight = options.affine ? register_parameter("weight", at::ones({channels}))
                                        : at::Tensor(),
               .bias = options.affine ? register_parameter("bias", at::zeros({channels}))
                                      : at::Tensor(),
               .running_mean = register_buffer("running_mean", at::zeros({channels})),
               .running_var = register_buffer("running_var", at::ones({channels})),
               .epsilon = options.epsilon,
               .num_batches_tracked =
                   register_buffer("num_batches_tracked", at::zeros({}, at::kLong))} {}

  at::Tensor forward(const at::Tensor& input, const Epilogue& epilogue) override {
    const int64_t world_size = options_.collectives ? options_.collectives->size() : 1;
    const int64_t groups = options_.batch_groups / world_size;
    if (!state_.weight.defined()) {  // The kernels take both. By now the layer is on its device.
      state_.weight = at::ones_like(state_.running_mean);
      state_.bias = at::zeros_like(state_.running_mean);
    }
    const bool training = is_training() && !options_.frozen;
    if (training) {
      if (groups == 0) {
        return options_.kernels.SyncBatchNorm(input, state_, *options_.collectives,
                                              world_size / options_.batch_groups, epilogue);
      }
      TORCH_CHECK(input.size(0) % groups == 0 && input.numel() > groups * input.size(1),
                  "batch norm cannot cut a batch of shape ", input.sizes(), " into ", groups,
                  " equal groups with more than one value per channel");
    }
    return options_.kernels.BatchNorm(input, state_, training, groups, epilogue);
  }

  const BatchNormState* FixedState() const override { return is_training() ? nullptr : &state_; }

 private:
  NormOptions options_;
  BatchNormState state_;
};

class GroupNormLayer final : public Norm {
 public:
  GroupNormLayer(int64_t channels, int64_t groups)
      : groups_(groups),
        weight_(register_parameter("weight", at::ones({channels}))),
        bias_(register_parameter("bias", at::zeros({channels}))) {}

  at::Tensor forward(const at::Tensor& input, const Epilogue& epilogue) override {
    return epilogue(at::group_norm(input, groups_, weight_, bias_));
  }

  bool TakesChannelsLast(c10::Device device) const override { return device.is_cpu(); }

 private:
  int64_t groups_;
  at::Tensor weight_;
  at::Tensor bias_;
};

}  // namespace

std::shared_ptr<Norm> MakeNorm(int64_t channels, const NormOptions& options) {
  if (options.kind == NormKind::kBatch) return std::make_shared<BatchNormLayer>(channels, options);
  // Instance norm is group norm with a group for each channel.
  return std::make_shared<GroupNormLayer>(
      channels, options.kind == NormKind::kInstance ? channels : std::gcd(channels, int64_t{32}));
}

}  // namespace lockstep
