#include <cmath>

#include "models/ops/cuda/adamw_kernels.h"
#include "models/ops/cuda/device.h"
#include "models/ops/cuda/tensor_table.h"

namespace lockstep::gpu {
namespace {

constexpr int kThreads = 256;
constexpr int kInFlight = 4;

constexpr float kRate1 = 1 - kAdamBeta1;
constexpr float kRate2 = 1 - kAdamBeta2;

using Table = TensorTable<AdamWTensor, 48>;
static_assert(sizeof(Table) + sizeof(AdamWScalars) <= kMostArgumentBytes);

struct Element {
  float parameter, gradient, first_moment, second_moment, average;
};

class Rule {
 public:
  LOCKSTEP_DEVICE Rule(const AdamWScalars& scalars, const float* divisor)
      : form_(scalars.form),
        clip_(divisor != nullptr ? 1 / *divisor : 1),
        decay_(scalars.weight_decay * (scalars.decay_scale != nullptr ? *scalars.decay_scale : 1)),
        lr_(*scalars.lr) {
    // 1 - pow(beta, steps) would cancel in the first steps.
    const auto steps = static_cast<float>(*scalars.steps);
    const float correction = sqrtf(-expm1f(steps * log1pf(-kRate2)));
    rate_ = lr_ * correction / -expm1f(steps * log1pf(-kRate1));
    epsilon_ = scalars.epsilon * (form_ == AdamWForm::kTransformers ? 1 : correction);
  }

  LOCKSTEP_DEVICE void Apply(Element& e) const {
    float gradient = e.gradient * clip_;
    if (form_ == AdamWForm::kAdam) gradient += decay_ * e.parameter;
    if (form_ == AdamWForm::kTorch) e.parameter -= lr_ * decay_ * e.parameter;
    e.first_moment += kRate1 * (gradient - e.first_moment);
    e.second_moment += kRate2 * (gradient * gradient - e.second_moment);
    e.parameter -= rate_ * e.first_moment / (sqrtf(e.second_moment) + epsilon_);
    if (form_ == AdamWForm::kTransformers) e.parameter -= lr_ * decay_ * e.parameter;
  }

 private:
  AdamWForm form_;
  float clip_, decay_, lr_, rate_, epsilon_;
};

template <typename T>
LOCKSTEP_DEVICE void Write(float value, int64_t index, float* values, void* copy) {
  values[index] = value;
  if (copy != nullptr) static_cast<T*>(copy)[index] = static_cast<T>(value);
}

template <typename T>
LOCKSTEP_KERNEL(kThreads, 2)
void AdamWKernel(Table table, AdamWScalars scalars) {
  const auto [tensor, start, end] = table.OfThisBlock();
  if (start + ThreadIndex() >= end) return;
  const Rule rule(scalars, tensor.divisor);
  const bool updates = *scalars.blocked == 0, averages = tensor.average != nullptr;
  const float share = averages ? 1 - *scalars.momentum : 0;
  for (int64_t first = start + ThreadIndex(); first < end; first += kInFlight * kThreads) {
    Element elements[kInFlight] = {};
    LOCKSTEP_UNROLL
    for (int i = 0; i < kInFlight; ++i) {
      if (const int64_t at = first + i * kThreads; at < end) {
        elements[i] = {tensor.parameter[at], tensor.gradient[at], tensor.first_moment[at],
                       tensor.second_moment[at], averages ? tensor.average[at] : 0};
      }
    }
    LOCKSTEP_UNROLL
    for (int i = 0; i < kInFlight; ++i) {
      const int64_t at = first + i * kThreads;
      Element& e = elements[i];
      if (updates && at < end) {
        rule.Apply(e);
        tensor.first_moment[at] = e.first_moment;
        tensor.second_moment[at] = e.second_moment;
        Write<T>(e.parameter, at, tensor.parameter, tensor.copy);
      }
      if (averages && at < end)
        Write<T>(e.average + share * (e.parameter - e.average), at, tensor.average,
                 tensor.average_copy);
    }
  }
}

}  // namespace

void LaunchAdamW(std::span<const AdamWTensor> tensors, const AdamWScalars& scalars,
                 ElementType copy_type, const Target& target) {
  Table::LaunchAll(tensors, [&](const Table& table, int64_t blocks) {
    ForType(copy_type, [&]<typename T>() {
      Launch(AdamWKernel<T>, blocks, kThreads, target.stream, table, scalars);
    });
  });
}

}  // namespace lockstep::gpu
