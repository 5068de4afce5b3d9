#include "trainers/vision/methods/moco_v3_method.h"

#include <torch/types.h>

#include <cmath>

#include "absl/strings/match.h"
#include "models/ssl/l2_normalize.h"
#include "models/ssl/momentum.h"
#include "models/vision/vit.h"
#include "models/weights/state_dict.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/lars.h"

namespace lockstep {
namespace {

// The script cannot resume without a GradScaler's state.
Value::Dict Write(const Snapshot& snapshot) {
  Value::Dict content = kImageNetExampleLayout.write(snapshot);
  const Value::Dict initial = {{"scale", 65536.0},
                               {"growth_factor", 2.0},
                               {"backoff_factor", 0.5},
                               {"growth_interval", 2000},
                               {"_growth_tracker", 0}};
  content.emplace_back("scaler", snapshot.loss_scaler.IsNone() ? initial : snapshot.loss_scaler);
  return content;
}

Snapshot Read(const Value& content) {
  Snapshot snapshot = kImageNetExampleLayout.read(content);
  if (const Value scaler = content.Or("scaler", {}); scaler.Find("scale") != nullptr)
    snapshot.loss_scaler = scaler;
  return snapshot;
}

constexpr CheckpointLayout kLayout{Write, Read, /*saves_next_lr=*/false};

// Returns sinusoidal position embeddings [1, 1 + grid^2, size], with zeros for the class token.
at::Tensor SinusoidalPositions(int64_t grid, int64_t size) {
  const at::Tensor frequencies = 1 / at::pow(10000, at::arange(size / 4, at::kFloat) / (size / 4));
  const at::Tensor angles = at::outer(at::arange(grid, at::kFloat), frequencies);
  const at::Tensor waves = at::cat({angles.sin(), angles.cos()}, 1);
  const at::Tensor patches =
      at::cat({waves.repeat_interleave(grid, 0), waves.repeat({grid, 1})}, 1);
  return at::constant_pad_nd(patches, {0, 0, 1, 0}).unsqueeze(0);
}

void InitializeVit(const Backbone& vit) {
  const VitConfig config = VitConfig::Of(vit.architecture().settings);
  for (const auto& item : vit.named_parameters()) {
    const at::Tensor values = item.value().detach();
    const std::string& name = item.key();
    if (name == "cls_token") values.normal_(0, 1e-6);
    if (name == "pos_embed")
      values.copy_(SinusoidalPositions(config.grid, config.hidden_size)
                       .slice(1, config.class_position ? 0 : 1));
    if (name.ends_with("bias")) values.zero_();
    if (!name.ends_with("weight") || values.dim() == 1) continue;
    // It is Xavier's, with queries, keys and values as three matrices.
    const int64_t outputs = values.size(0) / (absl::StrContains(name, "qkv") ? 3 : 1);
    const double reach = std::sqrt(6.0 / (outputs + values[0].numel()));
    values.uniform_(-reach, reach);
  }
}

// Each residual branch of a ResNet starts at zero. The script has no other convolutional networks.
void InitializeResNet(const Backbone& network) {
  const auto parameters = network.named_parameters();
  const char* const last =
      parameters.contains("layer1.0.bn3.weight") ? ".bn3.weight" : ".bn2.weight";
  for (const auto& item : parameters) {
    if (item.key().starts_with("layer") && item.key().ends_with(last))
      item.value().detach().zero_();
  }
}

class MocoV3Method final : public ImageMethod {
 public:
  MocoV3Method(const MocoV3Options& options, const MethodContext& context)
      : ImageMethod(context), options_(options) {
    const bool is_vit = IsVit(context.architecture);
    const auto mlp = [&](int64_t inputs, int layers, bool output_norm) {
      MlpOptions head{.widths = std::vector(layers + 1, options.hidden_dim),
                      .hidden_bias = false,
                      .output_bias = false,
                      .norm = context.norm,
                      .output_norm = output_norm,
                      .output_affine = false};
      head.widths.front() = inputs;
      head.widths.back() = options.dim;
      return std::make_shared<MlpHead>(head);
    };
    const auto encoder = [&](const char* name) {
      auto network = model_.register_module(name, MakeBackbone(context.architecture, context.norm));
      (is_vit ? InitializeVit : InitializeResNet)(*network);
      network->AttachHead(
          mlp(context.architecture.feature_dim, is_vit ? 3 : 2, /*output_norm=*/true));
      return network;
    };
    base_ = encoder("base_encoder");
    momentum_ = encoder("momentum_encoder");
    predictor_ = model_.register_module("predictor", mlp(options.dim, 2, /*output_norm=*/is_vit));
    for (const auto& item : base_->named_parameters()) {
      if (item.key() == "pos_embed" ||
          (options.freezes_patches && item.key().starts_with("patch_embed.")))
        item.value().requires_grad_(false);
    }
    target_.emplace(*base_, *momentum_, /*eman=*/false);
    target_->CopyParameters();
    context_.schedule.base *= context.global_batch_size / 256.0;
    context_.schedule.continuous = true;
  }

  torch::nn::Module& model() override { return model_; }
  Backbone& backbone() override { return *base_; }

  // As in the script, the one group lists the frozen parameters too, and AdamW decays vectors.
  std::shared_ptr<Optimizer> MakeOptimizer() override {
    const std::vector<ParameterGroup> groups = {{model_.parameters(), context_.weight_decay}};
    if (options_.adamw)
      return std::make_shared<AdamW>(groups, /*epsilon=*/1e-8, AdamW::Form::kTorch);
    return std::make_shared<Lars>(groups, context_.momentum, Lars::Form::kMocoV3);
  }

  ScheduledValues Schedule(int64_t step) const override {
    const double progress = 1.0 * step / (context_.schedule.epochs * context_.steps_per_epoch);
    return {ImageMethod::Schedule(step).lr,
            options_.momentum_rises ? 1 - (1 - options_.momentum) * CosineDecay(progress)
                                    : options_.momentum};
  }

  // Each view's query picks the other view's key among those of the global batch.
  Loss Forward(const Inputs& inputs, const StepValues& values) override {
    const int64_t batch = inputs.global_size;
    std::vector<at::Tensor> queries, keys;  // Each is [N, C].
    for (const at::Tensor& view : inputs.views)
      queries.push_back(L2Normalize(predictor_->forward(base_->forward(view))));
    at::Tensor all_keys;  // [B, 2, C]
    {
      const torch::NoGradGuard no_grad;
      target_->Update(values.momentum, context_.collectives);
      for (const at::Tensor& view : inputs.views)
        keys.push_back(L2Normalize(momentum_->forward(view)));
      all_keys = context_.collectives.AllGather(at::stack(keys, 1), batch);
    }
    const at::Tensor logits = at::cat({queries[0].mm(all_keys.select(1, 1).t()),
                                       queries[1].mm(all_keys.select(1, 0).t())}) /
                              options_.temperature;  // [2N, B]
    const Share mine = context_.collectives.ShareOf(batch);
    const at::Tensor labels =
        at::arange(mine.begin, mine.end, logits.options().dtype(at::kLong)).repeat(2);
    return {at::cross_entropy_loss(logits, labels, {}, at::Reduction::Sum) *
                (2 * options_.temperature / batch),
            CountTop1AndTop5(logits, labels) * (50.0 / batch)};
  }

  bool KeepsEpoch(int64_t /*epoch*/) const override { return true; }

 private:
  void ResetTarget() override { LoadStateDict(*momentum_, StateDict(*base_)); }

  MocoV3Options options_;
  torch::nn::Module model_;
  std::shared_ptr<Backbone> base_, momentum_;
  std::shared_ptr<Head> predictor_;
  std::optional<MomentumTarget> target_;
};

// The script's ViTs have 12 heads, and a position for each patch of the image.
Architecture Customize(const Architecture& architecture, bool is_new) {
  if (!is_new) return architecture;
  return ChangeVit(architecture, [&](VitConfig& config) {
    if (!NamesPatchSize(architecture.name)) config.heads = 12;
    config.PreferClassToken();
    config.grid = std::max<int64_t>(1, architecture.input.image_size.height / config.patch_size);
  });
}

}  // namespace

MethodSpec MocoV3Spec(const MocoV3Options& options) {
  return {.architecture = options.architecture,
          .customize = Customize,
          .views = MocoV3Views(),
          .default_bn_groups = 1,
          .head_norms = {{.shape = {options.hidden_dim}, .relu = true}, {{options.dim}}},
          .checkpoint_layout = &kLayout,
          .make = [options](const MethodContext& context) {
            return std::make_shared<MocoV3Method>(options, context);
          }};
}

}  // namespace lockstep
