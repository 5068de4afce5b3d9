#include "trainers/vision/methods/byol_method.h"

#include <torch/types.h>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "distributed/base/log.h"
#include "models/io/json.h"
#include "models/weights/state_dict.h"
#include "trainers/optim/lars.h"

namespace lockstep {
namespace {

// main_byol.py finds biases and norm layers by name, and so misses the scales of the heads' norms.
std::vector<ParameterGroup> ExemptByName(const Byol& model, double weight_decay) {
  std::vector<ParameterGroup> groups = {{.lars_exclude = true}, {.weight_decay = weight_decay}};
  for (const auto& parameter : model.named_parameters()) {
    const auto named = [&](const char* part) { return absl::StrContains(parameter.key(), part); };
    const bool exempt = named("bn") || named("downsample.1") || named("bias");
    groups[exempt ? 0 : 1].parameters.push_back(parameter.value());
  }
  return groups;
}

class ByolMethod final : public ImageMethod {
 public:
  ByolMethod(const ByolMethodOptions& options, const MethodContext& context)
      : ImageMethod(context),
        options_(options),
        model_(context.architecture, context.norm, options.model) {
    context_.schedule.continuous = options.model.paper;
  }

  torch::nn::Module& model() override { return model_; }
  Backbone& backbone() override { return *model_.online().backbone; }

  // As in main_byol.py, the groups list the frozen target too.
  std::shared_ptr<Optimizer> MakeOptimizer() override {
    const bool paper = options_.model.paper;
    const double decay = context_.weight_decay;
    return std::make_shared<Lars>(
        paper ? ExemptVectors(model_.parameters(), decay) : ExemptByName(model_, decay),
        context_.momentum, paper ? Lars::Form::kPaper : Lars::Form::kEman);
  }

  // The target's momentum, tau, rises to 1 along half a cosine.
  ScheduledValues Schedule(int64_t step) const override {
    const double scale = options_.model.paper ? context_.global_batch_size / 256.0 : 1;
    const double progress =
        static_cast<double>(step) / (context_.schedule.epochs * context_.steps_per_epoch);
    return {scale * ImageMethod::Schedule(step).lr,
            1 - (1 - options_.base_tau) * CosineDecay(progress)};
  }

  Loss Forward(const Inputs& inputs, const StepValues& /*values*/) override {
    const auto [losses, projections] = model_.forward(inputs.views[0], inputs.views[1]);
    return {losses.sum() / inputs.global_size, SpreadStatistics(projections, inputs.global_size)};
  }

  void AfterUpdate(const StepValues& values) override {
    model_.UpdateTarget(values.momentum, context_.collectives);
  }

  Report Describe(const Progress& progress) override {
    const Spread spread(progress.statistics);
    const bool was_collapsed = std::exchange(collapsed_, spread.collapsed());
    if (collapsed_ && !was_collapsed) {
      LogWarning(absl::StrFormat(
          "the features have collapsed at step %d: their spread is %.2g, and a healthy one is near "
          "%.2g. Check the learning rate, --wd and --byol_m",
          progress.step, spread.value, spread.healthy));
    }
    const double tau = *Schedule(progress.step - 1).momentum;
    // JSON writes numbers as Python does.
    return {absl::StrFormat("Epoch: [%d/%d]\t%s\tLR %s\tMOM %s%s\tSpread %.4f", progress.epoch(),
                            context_.schedule.epochs, progress.Position(), ToJson(progress.lr),
                            ToJson(tau), progress.TimeAndLoss(), spread.value),
            {{"tau", tau}, {"feature_spread", spread.value}}};
  }

  bool KeepsEpoch(int64_t epoch) const override {
    const LrSchedule& schedule = context_.schedule;
    const bool before_drop =
        !schedule.cosine && std::ranges::count(schedule.milestones, epoch + 1) > 0;
    return before_drop || (options_.save_freq > 0 && (epoch + 1) % options_.save_freq == 0);
  }

 private:
  void ResetTarget() override { LoadStateDict(model_.target(), StateDict(model_.online())); }

  ByolMethodOptions options_;
  Byol model_;
  bool collapsed_ = false;
};

}  // namespace

at::Tensor SpreadStatistics(const at::Tensor& features, int64_t global_batch_size) {
  const at::Tensor precise = features.to(at::kDouble);
  return at::cat({precise.sum(0), precise.square().sum(0)}) / global_batch_size;
}

Spread::Spread(const std::vector<Meter>& statistics)
    : healthy(1 / std::sqrt(statistics.size() / 2.0)) {
  const size_t dimensions = statistics.size() / 2;
  for (size_t i = 0; i < dimensions; ++i) {
    const double mean = statistics[i].now;
    value += std::sqrt(std::max(0.0, statistics[dimensions + i].now - mean * mean)) / dimensions;
  }
}

MethodSpec ByolSpec(const ByolMethodOptions& options) {
  return {.name = options.model.eman ? "BYOLEMAN" : "BYOL",
          .architecture = options.architecture,
          .views = options.model.paper ? ByolPaperViews() : ByolViews(),
          .norm = options.norm,
          .trains_batch_norm = options.norm != NormKind::kGroup,
          .default_bn_groups = options.synchronised ? std::optional<int64_t>(1) : std::nullopt,
          .head_norms = {{.shape = {options.model.hidden_dim}, .relu = true}},
          .make = [options](const MethodContext& context) {
            return std::make_shared<ByolMethod>(options, context);
          }};
}

}  // namespace lockstep
