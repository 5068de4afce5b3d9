#include "models/ssl/dino.h"

#include <torch/types.h>

#include "models/ops/linear.h"
#include "models/ssl/l2_normalize.h"

namespace lockstep {
namespace {

constexpr double kCenterMomentum = 0.9;

}  // namespace

DinoNetwork::DinoNetwork(const Architecture& architecture, const NormOptions& norm,
                         const DinoHeadOptions& options)
    : backbone_(register_module("backbone", MakeBackbone(architecture, norm))) {
  const auto head = register_module("head", std::make_shared<Module>());
  mlp_ = head->register_module(
      "mlp", std::make_shared<MlpHead>(
                 MlpOptions{.widths = {architecture.feature_dim, options.hidden_dim,
                                       options.hidden_dim, options.bottleneck_dim},
                            .init = LinearInit::kSmallNormal,
                            .norm = options.batch_norm ? std::optional(norm) : std::nullopt,
                            .gelu = true}));
  for (const at::Tensor& parameter : mlp_->parameters()) {
    if (parameter.dim() > 1) parameter.detach().normal_(0, 0.02);
  }
  const auto last = head->register_module("last_layer", std::make_shared<Module>());
  lengths_ = last->register_parameter("weight_g", at::ones({options.out_dim, 1}),
                                      !options.unit_prototypes);
  directions_ = last->register_parameter(
      "weight_v",
      LinearHead(options.bottleneck_dim, options.out_dim, LinearInit::kPyTorch, /*bias=*/false)
          .parameters()[0]
          .detach());
}

at::Tensor DinoNetwork::forward(at::TensorList views) {
  // An image's views are neighbours, so a batch norm group is the same on any number of ranks.
  std::vector<at::Tensor> features;  // Each is [N, views of one size, D].
  for (size_t first = 0, end = 0; first < views.size(); first = end) {
    while (end < views.size() && views[end].sizes() == views[first].sizes()) ++end;
    const at::Tensor images = at::stack(views.slice(first, end - first), 1);
    features.push_back(
        backbone_->Features(images.flatten(0, 1)).unflatten(0, images.sizes().slice(0, 2)));
  }
  const at::Tensor all = at::cat(features, 1);
  const at::Tensor z = L2Normalize(mlp_->forward(all.flatten(0, 1)));
  return Affine(z, at::_weight_norm(directions_, lengths_)).unflatten(0, all.sizes().slice(0, 2));
}

DinoLoss::DinoLoss(int64_t out_dim, Kernels kernels)
    : kernels_(kernels), center_(register_buffer("center", at::zeros({1, out_dim}))) {}

DinoSums DinoLoss::forward(const at::Tensor& student, const at::Tensor& teacher,
                           const at::Tensor& teacher_temperature, int64_t global_batch_size) {
  const at::ScalarType type = c10::promoteTypes(teacher.scalar_type(), at::kFloat);
  batch_mean_ = teacher.flatten(0, 1).sum(0, /*keepdim=*/false, type) / (2 * global_batch_size);
  return kernels_.DinoCrossEntropy(student, teacher, center_, teacher_temperature);
}

void DinoLoss::UpdateCenter(Collectives& collectives) {
  collectives.AllReduceSum(batch_mean_);
  center_.lerp_(batch_mean_, 1 - kCenterMomentum);
  batch_mean_.reset();
}

}  // namespace lockstep
