#include "trainers/vision/methods/moco_method.h"

#include <torch/types.h>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "models/weights/state_dict.h"
#include "trainers/data/keyed_random.h"
#include "trainers/optim/sgd.h"
#include "trainers/vision/image_method.h"

namespace lockstep {
namespace {

void CheckSizes(const MocoOptions& options, const MethodContext& context) {
  if (context.global_batch_size > options.k) {
    throw InputError("the global batch of ", context.global_batch_size,
                     " is larger than the queue; raise --moco_k from ", options.k);
  }
  if (options.k > context.train_size) {
    LogJobWarning(absl::StrCat(
        "the queue (--moco_k=", options.k,
        ") is longer than the training set, so an image's own old keys are among its negatives"));
  }
  if (context.norm.batch_groups == 1 && !options.eman) {
    LogJobWarning(
        "with one batch norm group, shuffling the keys does nothing and MoCo learns less; set "
        "--bn_groups to 2 or more");
  }
}

class MocoMethod final : public ImageMethod {
 public:
  MocoMethod(const MocoMethodOptions& options, const MethodContext& context)
      : ImageMethod(context), model_(context.architecture, context.norm, options.model) {
    if (context.trains) CheckSizes(options.model, context);
  }

  torch::nn::Module& model() override { return model_; }
  Backbone& backbone() override { return model_.encoder_q(); }

  // main_moco.py hands its optimizer the frozen key encoder too, and the saved state shows it.
  std::shared_ptr<Optimizer> MakeOptimizer() override {
    return std::make_shared<Sgd>(
        std::vector<ParameterGroup>{{model_.parameters(), context_.weight_decay}},
        context_.momentum);
  }

  std::any Indices(int64_t step, int64_t global_size) const override {
    KeyedRandom random(RandomUse::kKeyShuffle, {context_.seed, step});
    return BatchShuffle(random.Permutation(global_size), context_.collectives, context_.device);
  }

  std::vector<at::Tensor*> TensorsOf(std::any& indices) const override {
    return std::any_cast<BatchShuffle&>(indices).Tensors();
  }

  Loss Forward(const Inputs& inputs, const StepValues& /*values*/) override {
    const auto& shuffle = std::any_cast<const BatchShuffle&>(inputs.indices);
    const auto [logits, keys] =
        model_.forward(inputs.views[0], inputs.views[1], shuffle, context_.collectives);
    keys_ = keys;
    const at::Tensor labels = logits.new_zeros({logits.size(0)}, at::kLong);
    return {at::cross_entropy_loss(logits, labels, {}, at::Reduction::Sum) / inputs.global_size,
            CountTop1AndTop5(logits, labels) * (100.0 / inputs.global_size)};
  }

  void AfterUpdate(const StepValues& /*values*/) override {
    model_.Enqueue(std::exchange(keys_, {}));
  }

  bool KeepsEpoch(int64_t /*epoch*/) const override { return true; }

 private:
  void ResetTarget() override { LoadStateDict(model_.encoder_k(), StateDict(model_.encoder_q())); }

  Moco model_;
  at::Tensor keys_;
};

}  // namespace

MethodSpec MocoSpec(const MocoMethodOptions& options) {
  return {.name = options.arch,
          .architecture = options.architecture,
          .views = options.aug_plus ? MocoV2Views() : MocoV1Views(),
          .single_rank_groups = 8,
          .lr_at_256 = 0.03,
          .keeps_best = options.model.eman,  // Only EMAN's main_moco.py keeps it.
          .make = [options](const MethodContext& context) {
            return std::make_shared<MocoMethod>(options, context);
          }};
}

}  // namespace lockstep
