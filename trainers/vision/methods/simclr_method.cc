#include "trainers/vision/methods/simclr_method.h"

#include <torch/types.h>

#include "models/ssl/gather.h"
#include "models/ssl/l2_normalize.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/lars.h"
#include "trainers/vision/image_method.h"

namespace lockstep {
namespace {

class SimclrMethod final : public ImageMethod {
 public:
  SimclrMethod(const SimclrOptions& options, const MethodContext& context)
      : ImageMethod(context), temperature_(options.temperature), head_lr_(options.adamw_head_lr) {
    backbone_ =
        model_.register_module("backbone", MakeBackbone(context.architecture, context.norm));
    const MlpOptions mlp{
        .widths = {context.architecture.feature_dim, options.hidden_dim, options.dim},
        .hidden_bias = false,
        .output_bias = false,
        .norm = context.norm,
        .output_norm = true};
    head_ = model_.register_module("projection_head", std::make_shared<MlpHead>(mlp));
    if (!head_lr_) context_.schedule.base *= std::sqrt(context.global_batch_size);
    if (options.vit_lr && context.architecture.family->takes_transformer_recipe)
      context_.schedule.base = *options.vit_lr;
    context_.schedule.continuous = true;
  }

  torch::nn::Module& model() override { return model_; }
  Backbone& backbone() override { return *backbone_; }

  std::shared_ptr<Optimizer> MakeOptimizer() override {
    if (head_lr_) {
      std::vector<ParameterGroup> groups =
          ExemptVectors(backbone_->parameters(), context_.weight_decay);
      groups.push_back(
          {.parameters = head_->parameters(), .lr_scale = *head_lr_ / context_.schedule.base});
      return std::make_shared<AdamW>(groups, /*epsilon=*/1e-8, AdamW::Form::kTorch);
    }
    return std::make_shared<Lars>(ExemptVectors(model_.parameters(), context_.weight_decay),
                                  context_.momentum, Lars::Form::kPaper);
  }

  // NT-Xent: each of the global batch's 2B projections picks its twin among the other 2B - 1.
  Loss Forward(const Inputs& inputs, const StepValues& /*values*/) override {
    // Twins are neighbours, so a batch norm group holds the same images on any number of ranks.
    const at::Tensor images = at::stack(inputs.views, 1).flatten(0, 1);
    const at::Tensor z = L2Normalize(head_->forward(backbone_->Features(images)));  // [2N, C]
    const int64_t batch = inputs.global_size;
    const at::Tensor all =
        GatherWithGradients(z.unflatten(0, {-1, 2}), batch, context_.collectives);
    const at::Tensor logits = (z / temperature_).mm(all.flatten(0, 1).t());  // [2N, 2B]
    const int64_t first = 2 * context_.collectives.ShareOf(batch).begin;
    logits.diagonal(first).fill_(-INFINITY);
    const at::Tensor twins = at::arange(first, first + z.size(0), z.options().dtype(at::kLong)) ^ 1;
    return {at::cross_entropy_loss(logits, twins, {}, at::Reduction::Sum) / (2 * batch),
            CountTop1AndTop5(logits, twins) * (50.0 / batch)};
  }

 private:
  double temperature_;
  std::optional<double> head_lr_;
  torch::nn::Module model_;
  std::shared_ptr<Backbone> backbone_;
  std::shared_ptr<Head> head_;
};

}  // namespace

MethodSpec SimclrSpec(const SimclrOptions& options) {
  return {.name = "SimCLR",
          .architecture = options.architecture,
          .views = options.adamw_head_lr ? AdaptViews() : SimclrViews(),
          .default_bn_groups = 1,
          .head_norms = {{.shape = {options.hidden_dim}, .relu = true}, {{options.dim}}},
          .views_per_pass = 2,
          .make = [options](const auto& context) {
            return std::make_shared<SimclrMethod>(options, context);
          }};
}

}  // namespace lockstep
