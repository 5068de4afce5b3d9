#include "models/ops/cpu/fused_batch_norm.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "models/ops/cpu/batch_norm_kernels.h"
#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/operands.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

at::MemoryFormat RowsFormat(const at::Tensor& x) {
  return x.dim() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
}

// Cuts each group's rows into chunks for the threads. The cut depends on the shape alone.
class Chunks {
 public:
  struct Chunk {
    int64_t index;
    int64_t group;
    int64_t offset;  // It counts elements.
    RowsShape shape;
  };

  Chunks(const at::Tensor& x, int64_t groups)
      : groups_(groups),
        channels_(x.size(1)),
        rows_(x.numel() / channels_ / groups),
        per_group_(std::clamp<int64_t>(rows_ * channels_ >> 16, 1, 64)) {}

  int64_t rows_per_group() const { return rows_; }

  void ForEach(const std::function<void(const Chunk&)>& work) const {
    ParallelFor(groups_ * per_group_, [&](int64_t index) {
      const int64_t group = index / per_group_;
      const Share rows = ShareOf(rows_, index % per_group_, per_group_);
      work({index, group, (group * rows_ + rows.begin) * channels_, {rows.size(), channels_}});
    });
  }

  // Sums what `add` gives for each chunk into two float64 tensors of [groups, channels].
  std::pair<at::Tensor, at::Tensor> Sum(
      const std::function<void(const Chunk&, double*)>& add) const {
    const at::Tensor partial = at::zeros({groups_, per_group_, 2, channels_}, at::kDouble);
    ForEach([&](const Chunk& chunk) {
      add(chunk, partial.data_ptr<double>() + chunk.index * 2 * channels_);
    });
    const at::Tensor sums = partial.sum(1);
    return {sums.select(1, 0), sums.select(1, 1)};
  }

 private:
  int64_t groups_;
  int64_t channels_;
  int64_t rows_;
  int64_t per_group_;
};

// Returns [groups, 2, channels], for a `mean` and an `inverse_std` of [groups, channels].
at::Tensor ScalesAndShifts(const BatchNormState& state, const at::Tensor& mean,
                           const at::Tensor& inverse_std) {
  const at::Tensor scale = inverse_std * state.weight;
  return at::stack({scale, state.bias - mean * scale}, 1).to(at::kFloat);
}

const float* GroupOf(const at::Tensor& tensor, const Chunks::Chunk& chunk) {
  return FloatsOf(tensor) + chunk.group * tensor.stride(0);
}

Activations PartOf(const at::Tensor& tensor, const Chunks::Chunk& chunk) {
  return ActivationsOf(tensor) + chunk.offset;
}

NormOutput OutputOf(const at::Tensor& coefficients, std::optional<Activation> activation,
                    const at::Tensor& mask, const Chunks::Chunk& chunk) {
  return {
      GroupOf(coefficients, chunk), activation,
      mask.defined() ? mask.data_ptr<uint8_t>() + chunk.offset / kElementsPerMaskByte : nullptr};
}

at::Tensor Apply(const at::Tensor& x, const at::Tensor& coefficients, const Epilogue& epilogue,
                 const at::Tensor& mask = {}) {
  const at::Tensor& residual = epilogue.residual;
  const at::Tensor added = residual.defined() ? residual.contiguous(RowsFormat(x)) : residual;
  at::Tensor y = at::empty_like(x, RowsFormat(x));
  Chunks(x, coefficients.size(0)).ForEach([&](const Chunks::Chunk& chunk) {
    Normalize(chunk.shape, PartOf(x, chunk),
              OutputOf(coefficients, epilogue.activation, mask, chunk), PartOf(added, chunk),
              PartOf(y, chunk));
  });
  return y;
}

struct Training : torch::autograd::Function<Training> {
  // The tensors after `x` are also in `state` and `epilogue`. Autograd needs them as arguments.
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& /*bias*/, const std::optional<at::Tensor>& residual,
                            const BatchNormState& state, int64_t groups, const Epilogue& epilogue,
                            bool for_backward) {
    const Chunks chunks(x, groups);
    const auto count = static_cast<double>(chunks.rows_per_group());
    // The centre estimates each group's mean from a few evenly spaced rows.
    const at::Tensor centre = x.as_strided({groups, chunks.rows_per_group(), x.size(1)},
                                           {x.numel() / groups, x.size(1), 1})
                                  .slice(1, 0, std::nullopt, chunks.rows_per_group() / 7 + 1)
                                  .mean(1, false, at::kFloat)
                                  .contiguous();
    const auto [sum, squares] = chunks.Sum([&](const Chunks::Chunk& chunk, double* sums) {
      AddMoments(chunk.shape, PartOf(x, chunk), GroupOf(centre, chunk), sums);
    });
    const at::Tensor offset = sum / count;
    const at::Tensor mean = offset + centre;
    const at::Tensor variance = (squares / count - offset * offset).clamp_min_(0);
    state.running_mean.lerp_(mean[0].to(at::kFloat), state.momentum);
    state.running_var.lerp_((variance[0] * (count / (count - 1))).to(at::kFloat), state.momentum);

    const at::Tensor inverse_std = (variance + state.epsilon).rsqrt_();
    const at::Tensor mask =
        epilogue.activation == Activation::kRelu && for_backward
            ? at::empty({x.numel() / kElementsPerMaskByte + kSpareMaskBytes}, at::kByte)
            : at::Tensor();
    const at::Tensor coefficients = ScalesAndShifts(state, mean, inverse_std);
    at::Tensor y = Apply(x, coefficients, epilogue, mask);
    context->save_for_backward({x, weight, mean, inverse_std, mask, coefficients});
    if (epilogue.activation)
      context->saved_data["activation"] = static_cast<int64_t>(*epilogue.activation);
    context->saved_data["residual"] = residual.has_value();
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const at::Tensor& x = saved[0];
    const at::Tensor& mean = saved[2];
    const at::Tensor& inverse_std = saved[3];
    const at::Tensor dy = gradients[0].contiguous(RowsFormat(x));
    std::optional<Activation> activation;
    if (context->saved_data.count("activation") > 0)
      activation = static_cast<Activation>(context->saved_data["activation"].toInt());
    const auto upstream = [&](const Chunks::Chunk& chunk) {
      return Upstream{PartOf(dy, chunk), OutputOf(saved[5], activation, saved[4], chunk)};
    };

    const Chunks chunks(x, mean.size(0));
    const at::Tensor centre = mean.to(at::kFloat).contiguous();
    const auto [d_bias, products] = chunks.Sum([&](const Chunks::Chunk& chunk, double* sums) {
      AddGradientMoments(chunk.shape, upstream(chunk), PartOf(x, chunk), GroupOf(centre, chunk),
                         sums);
    });
    const at::Tensor d_weight = (products - (mean - centre) * d_bias) * inverse_std;

    const at::Tensor scale = inverse_std * saved[1];
    const at::Tensor step = scale / -static_cast<double>(chunks.rows_per_group());
    const at::Tensor coefficients =
        at::stack({scale, mean, step * d_weight * inverse_std, step * d_bias}, 1).to(at::kFloat);
    const at::Tensor dx = at::empty_like(x, RowsFormat(x));
    const at::Tensor d_residual =
        context->saved_data["residual"].toBool() ? at::empty_like(dx) : at::Tensor();
    chunks.ForEach([&](const Chunks::Chunk& chunk) {
      NormalizeBackward(chunk.shape, upstream(chunk), PartOf(x, chunk),
                        GroupOf(coefficients, chunk), PartOf(dx, chunk), PartOf(d_residual, chunk));
    });
    return {
        dx, d_weight.sum(0).to(at::kFloat), d_bias.sum(0).to(at::kFloat), d_residual, {}, {}, {},
        {}};
  }
};

}  // namespace

bool CanFuseBatchNorm(const at::Tensor& input, bool training, const Epilogue& epilogue) {
  const auto& [residual, activation] = epilogue;
  const bool takes_epilogue = (!residual.defined() || IsCpuActivations(residual)) &&
                              (!activation || (residual.defined() ? activation == Activation::kRelu
                                                                  : HasCpuKernel(*activation)));
  return takes_epilogue && IsCpuActivations(input) && (input.dim() == 2 || input.dim() == 4) &&
         input.is_contiguous(RowsFormat(input)) && input.size(1) % kKernelChannels == 0 &&
         (training || !torch::GradMode::is_enabled());
}

at::Tensor FusedBatchNorm(const at::Tensor& input, const BatchNormState& state, bool training,
                          int64_t groups, const Epilogue& epilogue) {
  TORCH_CHECK(!epilogue.residual.defined() || epilogue.residual.sizes() == input.sizes(),
              "the residual must have the input's shape");
  if (!training) {
    const at::Tensor inverse_std = (state.running_var + state.epsilon).rsqrt_();
    return Apply(input,
                 ScalesAndShifts(state, state.running_mean.unsqueeze(0), inverse_std.unsqueeze(0)),
                 epilogue);
  }
  if (state.num_batches_tracked.defined()) state.num_batches_tracked.add_(1);
  return Training::apply(input, state.weight, state.bias, IfDefined(epilogue.residual), state,
                         groups, epilogue, at::GradMode::is_enabled());
}

}  // namespace lockstep
