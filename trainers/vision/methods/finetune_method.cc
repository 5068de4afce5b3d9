#include "trainers/vision/methods/finetune_method.h"

#include <torch/types.h>

#include <cmath>
#include <map>

#include "distributed/base/log.h"
#include "models/ops/plain/at_least_float.h"
#include "models/weights/state_dict.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/sgd.h"

namespace lockstep {
namespace {

Value::Dict Write(const Snapshot& snapshot) {
  Value::Dict content = kImageNetExampleLayout.write(snapshot);
  // StepLR takes the rate from the optimizer, and needs only to know the epoch.
  content.emplace_back("scheduler", Value::Dict{{"last_epoch", snapshot.epoch},
                                                {"_step_count", snapshot.epoch + 1}});
  return content;
}

class FinetuneMethod final : public ImageMethod {
 public:
  FinetuneMethod(FinetuneOptions options, const MethodContext& context)
      : ImageMethod(context),
        options_(std::move(options)),
        model_(MakeBackbone(context.architecture, context.norm)) {
    const bool small =
        options_.from_weights || context.architecture.family->takes_transformer_recipe;
    model_->AttachHead(std::make_shared<LinearHead>(
        context.architecture.feature_dim, std::ssize(options_.target->Outputs()),
        small ? LinearInit::kSmallNormal : LinearInit::kPyTorch));
    options_.target->InitializeBias(model_->head()->named_parameters()["bias"]);
  }

  torch::nn::Module& model() override { return *model_; }
  Backbone& backbone() override { return *model_; }

  // SGD decays every parameter, as the example does. AdamW spares the vectors and a ViT's tokens.
  std::shared_ptr<Optimizer> MakeOptimizer() override {
    std::map<std::pair<int, bool>, ParameterGroup> by_kind;
    for (const auto& item : model_->named_parameters()) {
      const int above = options_.layer_decay == 1 ? 0 : model_->LayersAbove(item.key());
      const bool decays =
          !options_.adamw || (item.value().dim() > 1 && item.key().ends_with(".weight"));
      ParameterGroup& group = by_kind[{above, decays}];
      group.parameters.push_back(item.value());
      group.weight_decay = decays ? context_.weight_decay : 0;
      group.lr_scale = std::pow(options_.layer_decay, above);
    }
    std::vector<ParameterGroup> groups;
    for (const auto& [kind, group] : by_kind) groups.push_back(group);
    if (options_.adamw)
      return std::make_shared<AdamW>(groups, /*epsilon=*/1e-8, AdamW::Form::kTorch);
    return std::make_shared<Sgd>(groups, context_.momentum);
  }

  ScheduledValues Schedule(int64_t step) const override {
    if (!options_.warmup_share) return ImageMethod::Schedule(step);
    const int64_t total = context_.schedule.epochs * context_.steps_per_epoch;
    const int64_t warmup = std::lround(*options_.warmup_share * total);
    return {context_.schedule.base *
            (step < warmup
                 ? (step + 1.0) / warmup
                 : CosineDecay(1.0 * (step - warmup) / std::max<int64_t>(1, total - warmup)))};
  }

  std::any Indices(int64_t step, int64_t /*global_size*/) const override {
    if (!options_.mixing.on()) return {};
    return Mixing(options_.mixing, context_.architecture.input.image_size,
                  KeyedRandom(RandomUse::kMixing, {context_.seed, step}),
                  model_->head()->parameters()[0].options());
  }

  std::vector<at::Tensor*> TensorsOf(std::any& indices) const override {
    return std::any_cast<Mixing&>(indices).Tensors();
  }

  Loss Forward(const Inputs& inputs, const StepValues& /*values*/) override {
    const auto* mixing = std::any_cast<Mixing>(&inputs.indices);
    const at::Tensor logits = AtLeastFloat(
        model_->forward(mixing != nullptr ? mixing->Mix(inputs.views[0]) : inputs.views[0]));
    const auto loss_of = [&](const at::Tensor& labels) {
      return options_.target->Losses(logits, labels, options_.label_smoothing).sum();
    };
    at::Tensor loss = loss_of(inputs.labels);
    if (mixing != nullptr) loss = at::lerp(loss_of(Partners(inputs.labels)), loss, mixing->share);
    const at::Tensor hits = options_.target->Hits(logits, inputs.labels);
    return {loss / inputs.global_size,
            hits.defined() ? hits.sum(0, false, at::kDouble) * (100.0 / inputs.global_size) : hits};
  }

  Report Describe(const Progress& progress) override {
    if (progress.statistics.empty()) return {progress.Line()};
    return AccuracyReport(progress, progress.statistics.at(0), progress.statistics.at(1), "");
  }

  void LoadPretrained(const BackboneFile& pretrained) override {
    pretrained.LoadInto(*model_);
    if (options_.keeps_classifier) {
      const Value::Dict head = options_.target->scale().TakenOutOf(pretrained.classifier);
      WhileUsing(pretrained.name, [&] { LoadStateDict(*model_->head(), head); });
    }
    LogProgress(absl::StrCat("=> using pre-trained model '", pretrained.name, "', with ",
                             options_.keeps_classifier ? "its" : "a new", " classifier"));
  }

 private:
  FinetuneOptions options_;
  std::shared_ptr<Backbone> model_;
};

}  // namespace

const CheckpointLayout kFinetuneLayout{
    Write, [](const Value& content) { return kImageNetExampleLayout.read(content); },
    /*saves_next_lr=*/true};

std::shared_ptr<ImageMethod> MakeFinetuneMethod(const FinetuneOptions& options,
                                                const MethodContext& context) {
  return std::make_shared<FinetuneMethod>(options, context);
}

}  // namespace lockstep
