#include "trainers/engine/updater.h"

#include <torch/types.h>
#include <torch/utils.h>

#include "distributed/base/activity.h"
#include "models/kernels/choice.h"
#include "trainers/data/keyed_random.h"
#include "trainers/engine/precision.h"
#include "trainers/optim/clip.h"

namespace lockstep {

// Buffers are not broadcast at each step: training does not read them, checkpoints take rank 0's,
// and an evaluation asks for those that it needs.
Updater::Updater(const Task& task, const Rank& rank, const RunOptions& options, int64_t seed)
    : task_(task),
      group_(rank.group),
      seed_(seed),
      precision_(options.precision),
      parameters_(task.objective->model().parameters()),
      ddp_(task.objective->model(), rank.group,
           {.broadcast_buffers = false,
            .find_unused_parameters = task.has_unused_parameters,
            .gradient_as_bucket_view = true,
            .average = precision_ == Precision::kFloat16,
            .compression = options.gradient_compression
                               ? std::optional(TypeOf(*options.gradient_compression))
                               : std::nullopt,
            .order_of_use = task.order_of_use}),
      blocked_updates_(at::zeros({}, at::dtype(at::kLong).device(rank.device))) {
  if (precision_ == Precision::kFloat16) scaler_.emplace(rank.device);
  if (rank.device.is_cuda() && TypeOf(precision_) != WeightType(precision_))
    copies_.emplace(TypeOf(precision_));
  if (task.is_replayed) replayer_.emplace(rank.gpus, *task.objective);
  task.optimizer->ChooseKernel([&](const std::vector<int64_t>& sizes, AdamWForm form) {
    return ChooseAdamWKernel({sizes, form}, rank.device, options.kernels, options.deterministic,
                             &group_);
  });
}

void Updater::LoadScalerState(const Value& state) {
  if (scaler_ && !state.IsNone()) scaler_->Load(state);
}

StepValues Updater::ValuesAt(int64_t step) const {
  // A GPU's fused optimizers take a learning rate on the device only in float32.
  const bool on_host = blocked_updates_.is_cpu() || precision_ == Precision::kFloat64;
  const auto options =
      on_host ? at::dtype(at::kDouble) : blocked_updates_.options().dtype(at::kFloat);
  const auto scalar = [&](std::optional<double> x) {
    return x ? at::full({}, *x, options) : at::Tensor();
  };
  const auto [lr, momentum, decay_scale] = task_.objective->Schedule(step);
  return {scalar(lr), scalar(momentum), scalar(decay_scale)};
}

std::vector<at::Tensor> Updater::Gradients() const {
  std::vector<at::Tensor> gradients;
  for (const at::Tensor& parameter : parameters_) {
    if (parameter.grad().defined()) gradients.push_back(parameter.grad());
  }
  return gradients;
}

void Updater::Seed(int64_t step, int micro_batch) const {
  torch::manual_seed(
      KeyedRandom(RandomUse::kDropout, {seed_, step, group_.rank(), micro_batch}).Bits());
}

at::Tensor Updater::Update(int64_t step, const std::vector<Inputs>& micro_batches) {
  Seed(step, 0);
  if (!replayer_) return Launch(step, micro_batches, ValuesAt(step));
  TORCH_CHECK(micro_batches.size() == 1, "only an update of one micro-batch can be replayed");
  return replayer_->Run(task_.optimizer->PhaseOf(step), micro_batches[0], ValuesAt(step),
                        [&](const Inputs& inputs, const StepValues& values) {
                          return Launch(step, {inputs}, values);
                        });
}

at::Tensor Updater::Launch(int64_t step, const std::vector<Inputs>& micro_batches,
                           const StepValues& step_values) {
  if (!task_.optimizer->clears_gradients()) {
    for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
  }
  at::Tensor totals;
  c10::intrusive_ptr<c10d::Work> summing;
  for (int micro_batch = 0; micro_batch < std::ssize(micro_batches); ++micro_batch) {
    const bool last = micro_batch + 1 == std::ssize(micro_batches);
    std::optional<DistributedDataParallel::NoSync> no_sync;
    if (!last) no_sync.emplace(ddp_);

    if (micro_batch > 0) Seed(step, micro_batch);
    Loss loss;
    const at::Tensor scaled = ddp_.Forward([&] {
      const Activity activity("forward");
      const Autocast autocast(blocked_updates_.device().type(), precision_);
      std::optional<WeightCopies::Use> use;
      if (copies_) use.emplace(*copies_);
      loss = task_.objective->Forward(micro_batches[micro_batch], step_values);
      // The ranks' parts add up. But float16 has no range to spare, so there each gets the size
      // that it has in PyTorch, and they are averaged.
      return scaler_ ? scaler_->Scale(loss.value * group_.size()) : loss.value;
    });
    at::Tensor values = loss.value.detach().to(at::kDouble, false, /*copy=*/true).view(1);
    if (loss.statistics.defined()) values = at::cat({values, loss.statistics.detach()});
    totals = totals.defined() ? totals + values : values;
    if (last) summing = group_.StartAllReduceSum(totals);
    const Activity activity("backward");
    scaled.backward();
  }
  const Activity activity("optimizer");
  summing->wait();

  const at::Tensor blocked =
      blocked_updates_.gt(0).logical_or_(totals[0].isfinite().logical_not_());
  blocked_updates_.add_(blocked);
  OptimizerStep update{.lr = step_values.lr,
                       .blocked = blocked.to(at::kFloat),
                       .decay_scale = step_values.decay_scale,
                       .number = step,
                       .momentum = step_values.momentum,
                       .copies = copies_ ? &*copies_ : nullptr};
  if (scaler_) update.blocked = update.blocked.maximum(scaler_->Unscale(Gradients()));
  if (task_.max_grad_norm > 0 && task_.clips_each_tensor) {
    update.max_tensor_norm = task_.max_grad_norm;
  } else if (task_.max_grad_norm > 0) {
    update.gradient_divisor = ClipDivisor(Gradients(), task_.max_grad_norm);
  }
  task_.optimizer->Step(update);
  task_.objective->AfterUpdate(step_values);
  return totals;
}

}  // namespace lockstep
