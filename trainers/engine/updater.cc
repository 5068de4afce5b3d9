#include "trainers/engine/updater.h"

#include <c10/core/AutogradState.h>
#include <c10/util/ScopeExit.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "distributed/base/activity.h"
#include "distributed/base/log.h"
#include "distributed/gpus/recording.h"
#include "models/ops/cpu/packed/packed_weights.h"
#include "models/ops/trials/choice.h"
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
      graphs_(options.graphs),
      ddp_options_{.broadcast_buffers = false,
                   .find_unused_parameters = task.has_unused_parameters,
                   .gradient_as_bucket_view = true,
                   .average = precision_ == Precision::kFloat16,
                   .compression = options.gradient_compression
                                      ? std::optional(TypeOf(*options.gradient_compression))
                                      : std::nullopt,
                   .order_of_use = task.order_of_use},
      parameters_(task.objective->model().parameters()),
      ddp_(std::in_place, task.objective->model(), rank.group, ddp_options_),
      blocked_updates_(at::zeros({}, at::dtype(at::kLong).device(rank.device))),
      skipped_(at::zeros({}, at::dtype(at::kFloat).device(rank.device))) {
  if (precision_ == Precision::kFloat16) scaler_.emplace(rank.device);
  if (rank.device.is_cuda() && TypeOf(precision_) != WeightType(precision_))
    copies_.emplace(TypeOf(precision_));
  if (task.is_replayed) {
    replayer_.emplace(rank, *task.objective, static_cast<EagerUpdate&>(*this));
  } else if (graphs_ == GraphMode::kOn) {
    LogJobWarning(
        "--graphs=on has no effect: graphs need a GPU, and cannot hold float64, gradient "
        "checkpointing or NLI's baselines");
  }
  task.optimizer->ChooseKernel([&](const std::vector<int64_t>& sizes, AdamWForm form) {
    return ChooseAdamWKernel({sizes, form}, rank.device, options.kernels, options.deterministic,
                             &group_);
  });
  if (rank.device.is_cuda() && WeightType(precision_) == at::kFloat &&
      task.optimizer->ScalesEachTensor(task.clips_each_tensor)) {
    ScaleCall call;
    for (const at::Tensor& parameter : parameters_) call.sizes.push_back(parameter.numel());
    own_scale_kernel_ =
        ChooseScaleKernel(call, rank.device, options.kernels, options.deterministic, &group_);
  }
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

void Updater::DropGradients() const {
  for (const at::Tensor& parameter : parameters_) parameter.mutable_grad().reset();
}

UpdatedState Updater::State() const {
  UpdatedState state = task_.optimizer->StateTensors();
  std::vector<at::Tensor> trained, others;
  for (const at::Tensor& parameter : parameters_)
    (parameter.requires_grad() ? trained : others).push_back(parameter);
  state.insert(state.end(), {trained, others, {blocked_updates_}});
  for (const at::Tensor& buffer : task_.objective->model().buffers()) state.push_back({buffer});
  if (!scaler_) return state;
  for (const at::Tensor& tensor : scaler_->Tensors()) state.push_back({tensor});
  return state;
}

void Updater::Seed(int micro_batch) const {
  torch::manual_seed(
      KeyedRandom(RandomUse::kDropout, {seed_, step_, group_.rank(), micro_batch}).Bits());
}

at::Tensor Updater::Update(int64_t step, const std::vector<Inputs>& micro_batches) {
  step_ = step;
  UpdateInputs inputs{micro_batches, ValuesAt(step)};
  if (!replayer_) return Launch(inputs);

  at::Tensor totals = replayer_->Run(task_.optimizer->PhaseOf(step), std::move(inputs));
  if (replayer_->failure()) StopReplaying();
  return totals;
}

void Updater::StopReplaying() {
  const std::string failure = *replayer_->failure();
  if (graphs_ == GraphMode::kOn) throw std::runtime_error(failure + "; use --graphs=off");
  LogJobWarning(failure + ", so the run goes on without graphs");

  // A capture that failed halfway leaves gradients and copies that were never computed, and a
  // reducer that waits for the rest.
  DropGradients();
  if (copies_) copies_.emplace(TypeOf(precision_));
  replayer_.reset();
  ddp_.emplace(task_.objective->model(), group_, ddp_options_);
}

at::Tensor Updater::Launch(const UpdateInputs& inputs) {
  // A capture must end on the thread that began it, and a collective in the backward pass ends one.
  c10::AutogradState& autograd = c10::AutogradState::get_tls_state();
  const auto restore =
      c10::make_scope_exit([&autograd, was = autograd.get_multithreading_enabled()] {
        autograd.set_multithreading_enabled(was);
      });
  autograd.set_multithreading_enabled(false);

  at::Tensor totals = ForwardAndBackward(inputs);
  const Activity activity("optimizer");
  if (group_.size() > 1) OutsideGraphs([this] { std::exchange(summing_, {})->wait(); });
  StepOptimizer(totals[0], inputs.values);
  task_.objective->AfterUpdate(inputs.values);
  if (!task_.optimizer->clears_gradients()) DropGradients();
  return totals;
}

at::Tensor Updater::ForwardAndBackward(const UpdateInputs& inputs) {
  PackedWeights packed;
  const PackedWeights::Use use_packed(packed);
  at::Tensor totals;
  for (int micro_batch = 0; micro_batch < std::ssize(inputs.micro_batches); ++micro_batch) {
    const bool last = micro_batch + 1 == std::ssize(inputs.micro_batches);
    std::optional<DistributedDataParallel::NoSync> no_sync;
    if (!last) no_sync.emplace(*ddp_);

    OutsideGraphs([this, micro_batch] { Seed(micro_batch); });
    Loss loss;
    const at::Tensor scaled = ddp_->Forward([&] {
      const Activity activity("forward");
      const Autocast autocast(blocked_updates_.device().type(), precision_);
      std::optional<WeightCopies::Use> use;
      if (copies_) use.emplace(*copies_);
      loss = task_.objective->Forward(inputs.micro_batches[micro_batch], inputs.values);
      // The ranks' parts add up. But float16 has no range to spare, so there each gets the size
      // that it has in PyTorch, and they are averaged.
      return scaler_ ? scaler_->Scale(loss.value * group_.size()) : loss.value;
    });
    at::Tensor values = loss.value.detach().to(at::kDouble, false, /*copy=*/true).view(1);
    if (loss.statistics.defined()) values = at::cat({values, loss.statistics.detach()});
    totals = totals.defined() ? totals + values : values;
    if (last && group_.size() > 1)
      OutsideGraphs([this, totals] { summing_ = group_.StartAllReduceSum(totals); });
    const Activity activity("backward");
    scaled.backward();
  }
  return totals;
}

void Updater::StepOptimizer(const at::Tensor& loss, const StepValues& values) {
  const at::Tensor blocked = blocked_updates_.gt(0).logical_or_(loss.isfinite().logical_not_());
  blocked_updates_.add_(blocked);
  skipped_.copy_(blocked);
  if (scaler_) skipped_.clamp_min_(scaler_->Unscale(Gradients()));
  OptimizerStep update{.lr = values.lr,
                       .blocked = skipped_,
                       .decay_scale = values.decay_scale,
                       .number = step_,
                       .momentum = values.momentum,
                       .copies = copies_ ? &*copies_ : nullptr,
                       .own_scale_kernel = own_scale_kernel_};
  if (task_.max_grad_norm > 0 && task_.clips_each_tensor) {
    update.max_tensor_norm = task_.max_grad_norm;
  } else if (task_.max_grad_norm > 0) {
    update.gradient_divisor = ClipDivisor(Gradients(), task_.max_grad_norm);
  }
  task_.optimizer->Step(update);
}

}  // namespace lockstep
