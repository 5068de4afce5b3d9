#include "trainers/optim/adamw.h"

#include <torch/types.h>

#include "models/ops/cpu/parallel.h"
#include "models/ops/cuda/optimizers.h"
#include "trainers/optim/adamw_kernels.h"
#include "trainers/optim/chunks.h"
#include "trainers/optim/clip.h"

namespace lockstep {
namespace {

bool AllAreDenseFloats(const std::vector<ParameterGroup>& groups, c10::DeviceType device) {
  return std::ranges::all_of(groups, [&](const ParameterGroup& group) {
    return std::ranges::all_of(group.parameters, [&](const at::Tensor& parameter) {
      return parameter.device().type() == device && parameter.scalar_type() == at::kFloat &&
             parameter.is_non_overlapping_and_dense();
    });
  });
}

}  // namespace

AdamW::AdamW(std::vector<ParameterGroup> groups, double epsilon, Form form)
    : GroupedOptimizer(std::move(groups), {"exp_avg", "exp_avg_sq"}),
      epsilon_(epsilon),
      form_(form),
      on_cpu_(form != Form::kAdam && AllAreDenseFloats(this->groups(), c10::kCPU)) {}

void AdamW::ChooseKernel(const TakesOurs& takes_ours) {
  std::vector<int64_t> sizes;
  for (const ParameterGroup& group : groups()) {
    for (const at::Tensor& parameter : group.parameters) sizes.push_back(parameter.numel());
  }
  own_gpu_kernel_ = AllAreDenseFloats(groups(), c10::kCUDA) && takes_ours(sizes, form_);
}

void AdamW::Step(const OptimizerStep& step) {
  counted_.clear();
  // ATen's fused update takes a divisor only in float32.
  const at::Tensor& divisor = step.gradient_divisor;
  const bool fuses = divisor.defined() && !(form_ == Form::kAdam && step.decay_scale.defined()) &&
                     (on_cpu_ || divisor.scalar_type() == at::kFloat);
  divisor_ = fuses ? divisor : at::Tensor();
  OptimizerStep rest = step;
  if (fuses && !own_gpu_kernel_) rest.gradient_divisor.reset();
  GroupedOptimizer::Step(rest);
  divisor_.reset();
}

std::vector<std::vector<at::Tensor>> AdamW::StateTensors() {
  std::vector<std::vector<at::Tensor>> kinds = GroupedOptimizer::StateTensors();
  for (const auto& [delay, count] : steps_) kinds.push_back({count});
  return kinds;
}

void AdamW::StepGroup(const ParameterGroup& group, const Tensors& tensors,
                      const OptimizerStep& step) {
  at::Tensor& count = steps_[tensors.delay];
  if (!count.defined()) count = at::zeros({}, step.blocked.options().dtype(at::kDouble));
  count = count.to(step.blocked.device());
  if (counted_.insert(tensors.delay).second) count.add_(1 - step.blocked);
  if (own_gpu_kernel_) {
    return gpu::AdamWUpdate{tensors.parameters,
                            tensors.gradients,
                            tensors.buffers[0],
                            tensors.buffers[1],
                            tensors.copies,
                            tensors.averages,
                            tensors.average_copies,
                            step.max_tensor_norm > 0
                                ? ClipDivisors(tensors.whole_gradients, step.max_tensor_norm)
                                : step.gradient_divisor,
                            step.lr,
                            step.decay_scale,
                            step.blocked,
                            count,
                            step.momentum,
                            form_,
                            group.weight_decay,
                            epsilon_}
        .Apply();
  }
  if (on_cpu_) return StepGroupOnCpu(group, tensors, step);
  const at::Tensor& lr = step.lr;
  const at::Tensor& blocked = step.blocked;
  const auto divisor = divisor_.defined() ? std::optional(divisor_) : std::nullopt;
  const bool scheduled = step.decay_scale.defined();
  const auto decay = [&] {
    if (group.weight_decay == 0) return;
    const at::Tensor active = 1 - blocked.to(tensors.parameters[0].dtype());
    at::_foreach_mul_(tensors.parameters,
                      1 - active * ((scheduled ? lr * step.decay_scale : lr) * group.weight_decay));
  };
  if (form_ == Form::kTorch) {
    if (scheduled) decay();
    return at::_fused_adamw_(
        tensors.parameters, tensors.gradients, tensors.buffers[0], tensors.buffers[1], {},
        std::vector(tensors.parameters.size(), count.to(at::kFloat)), lr, kAdamBeta1, kAdamBeta2,
        scheduled ? 0 : group.weight_decay, epsilon_, /*amsgrad=*/false,
        /*maximize=*/false, /*grad_scale=*/divisor, /*found_inf=*/blocked);
  }
  if (form_ == Form::kAdam) {
    if (scheduled) AddDecay(group, tensors, step);
    return at::_fused_adam_(
        tensors.parameters, tensors.gradients, tensors.buffers[0], tensors.buffers[1], {},
        std::vector(tensors.parameters.size(), count.to(at::kFloat)), lr, kAdamBeta1, kAdamBeta2,
        scheduled ? 0 : group.weight_decay, epsilon_, /*amsgrad=*/false,
        /*maximize=*/false, /*grad_scale=*/divisor, /*found_inf=*/blocked);
  }
  // The kernel's own bias correction would come before epsilon. A step count at which it is 1
  // turns it off, and ours goes into the learning rate.
  const std::vector<at::Tensor> steps(tensors.parameters.size(), at::full_like(blocked, 1e9));
  const at::Tensor corrected =
      lr * (1 - at::pow(kAdamBeta2, count)).sqrt_() / (1 - at::pow(kAdamBeta1, count));
  at::_fused_adamw_(tensors.parameters, tensors.gradients, tensors.buffers[0], tensors.buffers[1],
                    {}, steps, corrected.is_cpu() ? corrected : corrected.to(at::kFloat),
                    kAdamBeta1, kAdamBeta2, /*weight_decay=*/0, epsilon_,
                    /*amsgrad=*/false, /*maximize=*/false, /*grad_scale=*/divisor,
                    /*found_inf=*/blocked);
  decay();
}

void AdamW::StepGroupOnCpu(const ParameterGroup& group, const Tensors& tensors,
                           const OptimizerStep& step) {
  if (*step.blocked.const_data_ptr<float>() != 0) return at::_foreach_zero_(tensors.gradients);
  const double lr = *step.lr.const_data_ptr<double>();
  const double scale = step.decay_scale.defined() ? *step.decay_scale.const_data_ptr<double>() : 1;
  const double steps = *steps_.at(tensors.delay).const_data_ptr<double>();
  const double correction = std::sqrt(1 - std::pow(kAdamBeta2, steps));
  const AdamWStep scalars{
      divisor_.defined()
          ? static_cast<float>(1 / *divisor_.to(at::kDouble).const_data_ptr<double>())
          : 1,
      kAdamBeta1,
      kAdamBeta2,
      static_cast<float>(lr * correction / (1 - std::pow(kAdamBeta1, steps))),
      static_cast<float>(form_ == Form::kTorch ? epsilon_ * correction : epsilon_),
      static_cast<float>(1 - lr * scale * group.weight_decay),
      /*decays_first=*/form_ == Form::kTorch};
  for (size_t i = 0; i < tensors.gradients.size(); ++i) {
    const at::Tensor& gradient = tensors.gradients[i];
    const at::Tensor& parameter = tensors.parameters[i];
    TORCH_CHECK(gradient.strides() == parameter.strides() ||
                    (gradient.is_contiguous() && parameter.is_contiguous()),
                "a gradient is not laid out as its parameter is");
  }
  const std::vector<Chunk> chunks = Chunks(tensors.gradients);
  ParallelFor(std::ssize(chunks), [&](int64_t i) {
    const Chunk& chunk = chunks[i];
    ApplyAdamW(scalars, {chunk.In(tensors.parameters), chunk.In(tensors.gradients),
                         chunk.In(tensors.buffers[0]), chunk.In(tensors.buffers[1]), chunk.count});
  });
}

Value::Dict AdamW::SharedState(int64_t delay) const {
  return {{"step", steps_.contains(delay) ? steps_.at(delay).item<int64_t>() : 0}};
}

void AdamW::LoadSharedState(int64_t delay, const Value& entry) {
  steps_[delay] =
      at::scalar_tensor(std::clamp(entry.At("step").AsNumber(), 0.0, 1e15), at::kDouble);
}

Value::Dict AdamW::Settings(const ParameterGroup& /*group*/) const {
  return {
      {"betas", Value::List{kAdamBeta1, kAdamBeta2}},
      {"eps", epsilon_},
      {form_ == Form::kTransformers ? "correct_bias" : "amsgrad", form_ == Form::kTransformers}};
}

}  // namespace lockstep
