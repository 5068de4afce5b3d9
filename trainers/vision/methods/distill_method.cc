#include "trainers/vision/methods/distill_method.h"

#include <torch/types.h>

#include "absl/strings/str_format.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/layers/placement.h"
#include "models/ssl/l2_normalize.h"
#include "models/vision/image_size.h"
#include "trainers/optim/adamw.h"

namespace lockstep {
namespace {

std::shared_ptr<Backbone> MakeTeacher(const DistillOptions& options, const MethodContext& context) {
  const BackboneFile* const file = context.teacher;
  Architecture architecture = file != nullptr ? file->DetectArchitecture() : context.architecture;
  const int patch = architecture.patch_size;
  if (const int side = options.teacher_size.value_or(0); side % patch != 0)
    throw InputError("--teacher_size=", side, " is no multiple of the teacher's ", patch,
                     "-pixel patches; use ", (side / patch + 1) * patch);
  const Size size = options.teacher_size
                        ? Size::Square(*options.teacher_size)
                        : ViewRecipe().SizeIn(context.architecture.input.image_size, patch);
  architecture.input = architecture.input.AtSize(size);
  const bool batch_norm = file == nullptr || file->HasBatchNorm();
  auto teacher =
      MakeBackbone(architecture, {.kind = batch_norm ? NormKind::kBatch : NormKind::kGroup});
  teacher->eval();
  if (file == nullptr) return teacher;
  file->LoadInto(*teacher);
  file->Announce(architecture);
  LogProgress(absl::StrCat("=> the teacher is ", architecture.name, " from '", file->name, "', at ",
                           size.Text(), " pixels"));
  return teacher;
}

// The teacher is no part of the model, so a checkpoint holds only the student.
class DistillMethod final : public ImageMethod {
 public:
  DistillMethod(const DistillOptions& options, const MethodContext& context)
      : ImageMethod(context), mixing_(options.mixing), teacher_(MakeTeacher(options, context)) {
    student_ = model_.register_module("backbone", MakeBackbone(context.architecture, context.norm));
    head_ = model_.register_module(
        "projection_head",
        std::make_shared<LinearHead>(context.architecture.feature_dim,
                                     teacher_->architecture().feature_dim, LinearInit::kPyTorch));
    context_.schedule.continuous = true;
  }

  torch::nn::Module& model() override { return model_; }
  Backbone& backbone() override { return *student_; }

  std::shared_ptr<Optimizer> MakeOptimizer() override {
    const at::Tensor like = head_->parameters()[0];
    Place(*teacher_, {like.device(), like.scalar_type()});
    return std::make_shared<AdamW>(ExemptVectors(model_.parameters(), context_.weight_decay),
                                   /*epsilon=*/1e-8, AdamW::Form::kTorch);
  }

  std::any Indices(int64_t step, int64_t /*global_size*/) const override {
    if (!mixing_.on()) return {};
    return Mixing(mixing_, context_.architecture.input.image_size,
                  KeyedRandom(RandomUse::kMixing, {context_.seed, step}),
                  head_->parameters()[0].options());
  }

  std::vector<at::Tensor*> TensorsOf(std::any& indices) const override {
    return std::any_cast<Mixing&>(indices).Tensors();
  }

  // Both see the same pixels. The loss is the squared distance of their L2-normalised features.
  Loss Forward(const Inputs& inputs, const StepValues& /*values*/) override {
    const auto* mixing = std::any_cast<Mixing>(&inputs.indices);
    const at::Tensor images = mixing != nullptr ? mixing->Mix(inputs.views[0]) : inputs.views[0];
    const at::Tensor targets = Teach(images, inputs.global_size);  // [N, D]
    const at::Tensor cosines =
        (L2Normalize(head_->forward(student_->Features(images))) * targets).sum(1);
    return {(2 - 2 * cosines).sum() / inputs.global_size};
  }

  Report Describe(const Progress& progress) override {
    const double cosine = 1 - progress.loss.now / 2;
    return {absl::StrFormat("Epoch: [%d]%s%s\tCosine %.4f", progress.epoch(), progress.Position(),
                            progress.TimeAndLoss(), cosine),
            {{"cosine", cosine}}};
  }

 private:
  // What all images share would be most of the features, so the global batch's mean is taken away.
  at::Tensor Teach(at::Tensor images, int64_t global_batch_size) const {
    const torch::NoGradGuard no_grad;
    if (const Size size = teacher_->architecture().input.image_size;
        size != context_.architecture.input.image_size) {
      const at::Tensor planes =
          images.permute({0, 3, 1, 2}).to(head_->parameters()[0].scalar_type());
      images =
          at::_upsample_bilinear2d_aa(planes, {size.height, size.width}, /*align_corners=*/false)
              .permute({0, 2, 3, 1})
              .contiguous();
    }
    const at::Tensor features = L2Normalize(teacher_->Features(images));
    const at::Tensor mean = features.sum(0) / global_batch_size;
    context_.collectives.AllReduceSum(mean);
    return L2Normalize(features - mean);
  }

  MixingOptions mixing_;
  std::shared_ptr<Backbone> teacher_;
  torch::nn::Module model_;
  std::shared_ptr<Backbone> student_;
  std::shared_ptr<Head> head_;
};

}  // namespace

MethodSpec DistillSpec(const DistillOptions& options) {
  return {.architecture = options.architecture,
          .views = DistillViews(),
          .default_bn_groups = 1,
          .make = [options](const MethodContext& context) {
            return std::make_shared<DistillMethod>(options, context);
          }};
}

}  // namespace lockstep
