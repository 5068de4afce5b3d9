#include "models/ssl/moco.h"

#include <torch/types.h>
#include <torch/utils.h>

#include "models/ops/linear.h"
#include "models/ssl/l2_normalize.h"

namespace lockstep {
namespace {

std::shared_ptr<Backbone> MakeEncoder(const Architecture& architecture, const NormOptions& norm,
                                      const MocoOptions& options) {
  const int64_t features = architecture.feature_dim;
  std::shared_ptr<Head> fc;
  if (options.mlp) {
    fc = std::make_shared<MlpHead>(MlpOptions{.widths = {features, features, options.dim}});
  } else {
    fc = std::make_shared<LinearHead>(features, options.dim, LinearInit::kPyTorch);
  }
  // The head is drawn first and registered last. A seed's initial weights depend on that order.
  std::shared_ptr<Backbone> encoder = MakeBackbone(architecture, norm);
  encoder->AttachHead(std::move(fc));
  return encoder;
}

}  // namespace

Moco::Moco(const Architecture& architecture, const NormOptions& norm, const MocoOptions& options)
    : options_(options),
      encoder_q_(register_module("encoder_q", MakeEncoder(architecture, norm, options))),
      encoder_k_(register_module("encoder_k", MakeEncoder(architecture, norm, options))),
      momentum_(*encoder_q_, *encoder_k_, options.eman),
      queue_(register_buffer("queue", L2Normalize(at::randn({options.dim, options.k}), 0))),
      queue_ptr_(register_buffer("queue_ptr", at::zeros({1}, at::kLong))) {
  momentum_.CopyParameters();
  Moco::train();
}

Moco::Output Moco::forward(const at::Tensor& im_q, const at::Tensor& im_k,
                           const BatchShuffle& shuffle, Collectives& collectives) {
  const at::Tensor q = L2Normalize(encoder_q_->forward(im_q));  // [N, C]

  momentum_.Update(at::scalar_tensor(options_.m, at::kDouble), collectives);
  const at::Tensor keys = Keys(im_k, shuffle, collectives);  // [global N, C]
  const Share mine = collectives.ShareOf(keys.size(0));
  const at::Tensor k = keys.slice(0, mine.begin, mine.end);  // [N, C]

  // Dividing the queries by the temperature spares a pass over the logits.
  const at::Tensor scaled = q / options_.t;
  const at::Tensor l_pos = (scaled * k).sum(1, /*keepdim=*/true);  // [N, 1]
  const at::Tensor l_neg = Affine(scaled, queue_.t());             // [N, K]
  return {at::cat({l_pos, l_neg}, 1), keys};
}

at::Tensor Moco::Keys(const at::Tensor& im_k, const BatchShuffle& shuffle,
                      Collectives& collectives) {
  const torch::NoGradGuard no_grad;
  if (options_.eman) {
    return collectives.AllGather(L2Normalize(encoder_k_->forward(im_k)), shuffle.global_size());
  }
  // Shuffling gives a key other batch statistics than its query, which could otherwise find it by
  // those.
  return shuffle.GatherUnshuffled(L2Normalize(encoder_k_->forward(shuffle.Shuffle(im_k))));
}

void Moco::Enqueue(const at::Tensor& keys) {
  const int64_t count = keys.size(0);
  TORCH_CHECK(count <= options_.k, "the batch is larger than the queue");
  const at::Tensor columns = (queue_ptr_ + at::arange(count, queue_ptr_.options())) % options_.k;
  queue_.index_copy_(1, columns, keys.t());
  queue_ptr_.add_(count).remainder_(options_.k);
}

void Moco::train(bool on) {
  Module::train(on);
  if (options_.eman) encoder_k_->eval();
}

}  // namespace lockstep
