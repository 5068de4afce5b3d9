#include "trainers/vision/methods/dino_method.h"

#include <torch/types.h>

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/ssl/momentum.h"
#include "models/vision/vit.h"
#include "models/weights/state_dict.h"
#include "models/weights/unwrap.h"
#include "trainers/optim/adamw.h"
#include "trainers/optim/lars.h"

namespace lockstep {
namespace {

// The script wraps the teacher in DDP only if it has batch norm.
Value::Dict Write(const Snapshot& snapshot) {
  const Value::Dict teacher = WithoutPrefix(snapshot.model, "teacher.");
  const bool wrapped = std::ranges::any_of(
      teacher, [](const auto& entry) { return entry.first.AsString().ends_with("running_mean"); });
  Value::Dict content = {
      {"student", WithPrefix(WithoutPrefix(snapshot.model, "student."), "module.")},
      {"teacher", WithPrefix(teacher, wrapped ? "module." : "")},
      {"optimizer", snapshot.optimizer},
      {"epoch", snapshot.epoch},
      {"dino_loss", WithoutPrefix(snapshot.model, "dino_loss.")}};
  if (!snapshot.loss_scaler.IsNone()) content.emplace_back("fp16_scaler", snapshot.loss_scaler);
  if (snapshot.best_score) content.emplace_back("best_acc", *snapshot.best_score);
  return content;
}

Snapshot Read(const Value& content) {
  RequireEntries(content, {"optimizer", "epoch", "student", "teacher", "dino_loss"});
  Snapshot snapshot{.epoch = content.At("epoch").AsInt(), .optimizer = content.At("optimizer")};
  for (const std::string part : {"student", "teacher", "dino_loss"}) {
    std::ranges::move(WithPrefix(Unwrapped(content.At(part).AsDict()), part + "."),
                      std::back_inserter(snapshot.model));
  }
  if (const Value* best = content.Find("best_acc")) snapshot.best_score = best->AsNumber();
  if (const Value scaler = content.Or("fp16_scaler", {}); scaler.Find("scale") != nullptr)
    snapshot.loss_scaler = scaler;
  return snapshot;
}

constexpr CheckpointLayout kLayout{Write, Read, /*saves_next_lr=*/false};

// Returns the `index`th of `count` even steps from `first` to `last`, and `last` after them.
double Ramp(double first, double last, int64_t index, int64_t count) {
  return index >= count ? last
                        : std::lerp(first, last, 1.0 * index / std::max<int64_t>(1, count - 1));
}

class DinoMethod final : public ImageMethod {
 public:
  DinoMethod(const DinoOptions& options, const MethodContext& context)
      : ImageMethod(context), options_(options) {
    const auto network = [&](const char* name) {
      return model_.register_module(
          name, std::make_shared<DinoNetwork>(context.architecture, context.norm, options.head));
    };
    student_ = network("student");
    teacher_ = network("teacher");
    loss_ = model_.register_module(
        "dino_loss", std::make_shared<DinoLoss>(options.head.out_dim, context.norm.kernels));
    MomentumTarget(*student_, *teacher_, /*eman=*/false).CopyParameters();
  }

  torch::nn::Module& model() override { return model_; }
  Backbone& backbone() override { return teacher_->backbone(); }
  Backbone& trained_backbone() override { return student_->backbone(); }

  std::shared_ptr<Optimizer> MakeOptimizer() override {
    std::vector<ParameterGroup> groups = {{.weight_decay = LargestDecay()}, {}};
    for (const at::Tensor& parameter : student_->parameters()) {
      if (parameter.requires_grad())
        groups[parameter.dim() == 1 ? 1 : 0].parameters.push_back(parameter);
    }
    std::shared_ptr<Optimizer> optimizer;
    if (options_.optimizer == DinoOptimizer::kAdamW)
      optimizer = std::make_shared<AdamW>(groups, /*epsilon=*/1e-8, AdamW::Form::kTorch);
    if (options_.optimizer == DinoOptimizer::kSgd)
      optimizer = std::make_shared<Sgd>(groups, context_.momentum);
    if (options_.optimizer == DinoOptimizer::kLars)
      optimizer = std::make_shared<Lars>(groups, context_.momentum, Lars::Form::kMocoV3);
    optimizer->Delay(student_->last_layer(), options_.freeze_last_layer * context_.steps_per_epoch);
    optimizer->KeepAverages(student_->parameters(), teacher_->parameters());
    return optimizer;
  }

  ScheduledValues Schedule(int64_t step) const override {
    const int64_t total = context_.schedule.epochs * context_.steps_per_epoch;
    const int64_t warmup = context_.schedule.warmup_epochs * context_.steps_per_epoch;
    const double peak = context_.schedule.base * context_.global_batch_size / 256;
    const double left = CosineDecay(1.0 * step / total);
    const double decay = std::lerp(options_.weight_decay_end, context_.weight_decay, left);
    return {
        step < warmup
            ? Ramp(0, peak, step, warmup)
            : std::lerp(options_.min_lr, peak,
                        CosineDecay(1.0 * (step - warmup) / std::max<int64_t>(1, total - warmup))),
        std::lerp(1.0, options_.momentum_teacher, left),
        LargestDecay() > 0 ? decay / LargestDecay() : 0};
  }

  // Returns the teacher's temperature.
  std::any Indices(int64_t step, int64_t /*global_size*/) const override {
    return at::full({},
                    Ramp(options_.warmup_teacher_temp, options_.teacher_temp,
                         step / context_.steps_per_epoch, options_.warmup_teacher_temp_epochs),
                    loss_->buffers()[0].options());
  }

  std::vector<at::Tensor*> TensorsOf(std::any& indices) const override {
    return {&std::any_cast<at::Tensor&>(indices)};
  }

  Loss Forward(const Inputs& inputs, const StepValues& /*values*/) override {
    at::Tensor teacher;
    {
      const torch::NoGradGuard no_grad;
      teacher = teacher_->forward(at::TensorList(inputs.views).slice(0, 2));
    }
    const auto [loss, entropy] =
        loss_->forward(student_->forward(inputs.views), teacher,
                       std::any_cast<at::Tensor>(inputs.indices), inputs.global_size);
    return {loss / inputs.global_size, entropy.to(at::kDouble).view(1) / inputs.global_size};
  }

  void AfterUpdate(const StepValues& /*values*/) override {
    loss_->UpdateCenter(context_.collectives);
  }

  Report Describe(const Progress& progress) override {
    const auto [lr, momentum, decay_scale] = Schedule(progress.step - 1);
    const double decay = *decay_scale * LargestDecay(), entropy = progress.statistics.at(0).now;
    return {
        absl::StrFormat("Epoch: [%d/%d]\t%s%s\tLR %.6f\tWD %.6f\tEntropy %.3f", progress.epoch(),
                        context_.schedule.epochs, progress.Position(), progress.TimeAndLoss(), lr,
                        decay, entropy),
        {{"weight_decay", decay}, {"teacher_momentum", *momentum}, {"teacher_entropy", entropy}}};
  }

  bool KeepsEpoch(int64_t epoch) const override {
    return options_.saveckp_freq > 0 && epoch % options_.saveckp_freq == 0;
  }

  // Both networks start as the one that was chosen, with its head if that fits.
  void LoadPretrained(const BackboneFile& pretrained) override {
    const std::string head = pretrained.prefix.substr(0, pretrained.prefix.rfind("backbone."));
    const bool whole = LoadMatching(*student_, WithoutPrefix(pretrained.model, head)).empty();
    pretrained.LoadInto(student_->backbone());
    LoadStateDict(*teacher_, StateDict(*student_));
    LogProgress(absl::StrCat("=> loaded pretrained model from '", pretrained.name, "'",
                             whole ? "" : "; the head starts afresh"));
  }

 private:
  // The schedule gives the decay as a share of this.
  double LargestDecay() const { return std::max(context_.weight_decay, options_.weight_decay_end); }

  DinoOptions options_;
  torch::nn::Module model_;
  std::shared_ptr<DinoNetwork> student_, teacher_;
  std::shared_ptr<DinoLoss> loss_;
};

}  // namespace

MethodSpec DinoSpec(const DinoOptions& options) {
  const auto customize = [patch_size = options.patch_size](Architecture architecture, bool is_new) {
    architecture.input.bicubic = true;
    if (!is_new) return architecture;
    return ChangeVit(architecture, [&](VitConfig& config) {
      if (!NamesPatchSize(architecture.name)) config.patch_size = patch_size;
      config.PreferClassToken();
      config.grid = std::max<int64_t>(1, architecture.input.image_size.height / config.patch_size);
    });
  };
  MethodSpec spec{.architecture = options.architecture,
                  .customize = customize,
                  .views = DinoViews(options.crops),
                  .default_bn_groups = 1,
                  .views_per_pass = 2,
                  .dino_classes = options.head.out_dim,
                  .max_tensor_grad_norm = options.clip_grad,
                  .checkpoint_layout = &kLayout,
                  .make = [options](const MethodContext& context) {
                    return std::make_shared<DinoMethod>(options, context);
                  }};
  if (options.head.batch_norm) spec.head_norms = {{{options.head.hidden_dim}}};
  return spec;
}

}  // namespace lockstep
