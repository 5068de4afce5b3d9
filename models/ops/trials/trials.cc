#include "models/ops/trials/trials.h"

#include <torch/autograd.h>
#include <torch/types.h>

#include "distributed/sync_batch_norm.h"
#include "models/ops/cuda/batch_norm.h"
#include "models/ops/pixels.h"
#include "models/ops/plain/batch_norm.h"

namespace lockstep {
namespace {

class NoPeers final : public Collectives {
 public:
  int rank() const override { return 0; }
  int size() const override { return 1; }
  void AllReduceSum(const at::Tensor& /*tensor*/) override {}
  void Broadcast(at::TensorList /*tensors*/) override {}
  at::Tensor AllGather(const at::Tensor& rows, int64_t /*total_rows*/) override { return rows; }
  at::Tensor AllToAll(const at::Tensor& rows, std::vector<int64_t> /*send_counts*/,
                      std::vector<int64_t> /*receive_counts*/) override {
    return rows;
  }
};

enum class Whose { kOwn, kAten };

struct NormInputs {
  static NormInputs Random(const NormCall& call, const at::TensorOptions& options) {
    const at::Generator generator = OwnGenerator(options.device());
    const auto format =
        call.shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
    const auto activations = [&](double mean) {
      return at::empty(call.shape, options, format).normal_(mean, 1, generator);
    };
    const auto per_channel = [&] {
      return at::empty({call.shape[1]}, options.dtype(at::kFloat)).uniform_(0.5, 1.5, generator);
    };
    const at::Tensor x = activations(3);
    // The gradient has a nonzero mean and is correlated with x, so that every term of the backward
    // pass matters and no sum cancels to zero.
    return {x,
            call.residual ? activations(0) : at::Tensor(),
            call.backward ? activations(-2).add_(x) : at::Tensor(),
            {per_channel(), per_channel() - 1, per_channel() + 2, per_channel()}};
  }

  NormInputs Exact() const {
    return {Exactly(x),
            Exactly(residual),
            Exactly(dy),
            {Exactly(state.weight), Exactly(state.bias), Exactly(state.running_mean),
             Exactly(state.running_var)}};
  }

  // Returns the output, the running statistics and the gradients.
  std::vector<at::Tensor> Run(Whose whose, const NormCall& call) const {
    const at::AutoGradMode grad_mode(call.backward);
    std::vector<at::Tensor> leaves = {x, state.weight, state.bias};
    if (call.residual) leaves.push_back(residual);
    for (const at::Tensor& leaf : leaves) leaf.requires_grad_(call.backward);
    const Epilogue epilogue{residual, call.relu ? std::optional(Activation::kRelu) : std::nullopt};
    NoPeers peers;
    at::Tensor y;
    if (!call.synchronized) {
      auto* const norm = whose == Whose::kOwn ? gpu::BatchNorm : BatchNorm;
      y = norm(x, state, call.training, call.groups, epilogue);
    } else if (whose == Whose::kOwn) {
      y = gpu::SyncBatchNorm(x, state, peers, 1, epilogue);
    } else {
      y = epilogue(SyncBatchNorm(x, state, peers, 1));
    }
    std::vector<at::Tensor> results = {y.detach(), state.running_mean, state.running_var};
    if (call.backward) {
      std::ranges::move(torch::autograd::grad({y}, leaves, {dy}), std::back_inserter(results));
    }
    return results;
  }

  at::Tensor x, residual, dy;
  BatchNormState state;
};

at::Tensor RandomBytes(const std::vector<int64_t>& shape, c10::Device device) {
  return at::empty(shape, at::dtype(at::kByte).device(device)).random_(OwnGenerator(device));
}

}  // namespace

Errors BatchNormErrors(const NormCall& call, const at::TensorOptions& options) {
  const NormInputs inputs = NormInputs::Random(call, options);
  NormCall plain = call;
  plain.synchronized = false;
  if (call.relu && call.backward) {
    // Near the ReLU's kink, rounding decides whether a gradient passes, so dy is zeroed there.
    NormCall linear = plain;
    linear.relu = linear.backward = false;
    inputs.dy.masked_fill_(inputs.Exact().Run(Whose::kAten, linear)[0].abs() < 1e-3, 0);
  }
  const std::vector<at::Tensor> exact = inputs.Exact().Run(Whose::kAten, plain);
  return Compare(inputs.Run(Whose::kOwn, call), exact);
}

Errors PixelsErrors(const std::vector<int64_t>& shape, const at::TensorOptions& options) {
  const at::Tensor bytes = RandomBytes(shape, options.device());
  return Compare({gpu::NormalizePixels(bytes, options.dtype().toScalarType())},
                 {NormalizePixels(bytes, at::kDouble)});
}

Timing TimeBatchNorm(const NormCall& call, const at::TensorOptions& options) {
  const NormInputs inputs = NormInputs::Random(call, options);
  return {Seconds(options.device(), [&] { inputs.Run(Whose::kOwn, call); }),
          Seconds(options.device(), [&] { inputs.Run(Whose::kAten, call); })};
}

Timing TimePixels(const std::vector<int64_t>& shape, const at::TensorOptions& options) {
  const at::Tensor bytes = RandomBytes(shape, options.device());
  const at::ScalarType type = options.dtype().toScalarType();
  return {Seconds(options.device(), [&] { gpu::NormalizePixels(bytes, type); }),
          Seconds(options.device(), [&] { NormalizePixels(bytes, at::kFloat).to(type); })};
}

}  // namespace lockstep
