#include "trainers/optim/adamw_kernels.h"

#include <cfloat>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trainers/optim/adamw_kernels.cc"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.
#include <hwy/highway.h>

#include "models/ops/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

double SumOfSquares(const float* values, int64_t count) {
  const hn::ScalableTag<double> doubles;
  auto lower = hn::Zero(doubles), upper = lower;
  ForEachVector(count, [&](int64_t i, auto left) HWY_ATTR {
    PrefetchAhead({const_cast<float*>(values)}, i);
    const auto vector = Read(values + i, left);
    const auto low = hn::PromoteLowerTo(doubles, vector),
               high = hn::PromoteUpperTo(doubles, vector);
    lower = hn::MulAdd(low, low, lower);
    upper = hn::MulAdd(high, high, upper);
  });
  return hn::ReduceSum(doubles, lower + upper);
}

void ApplyAdamW(const AdamWStep& step, const AdamWSpan& span) {
  const hn::ScalableTag<float> floats;
  const auto all = [&](double value)
                       HWY_ATTR { return hn::Set(floats, static_cast<float>(value)); };
  const auto zero = hn::Zero(floats);
  const auto before = all(step.decays_first ? step.decay_factor : 1);
  const auto after = all(step.decays_first ? 1 : step.decay_factor);
  // The moments of a rare token's row decay into subnormal numbers, which are slow, and stay there.
  const auto flushed = [&](auto x)
                           HWY_ATTR { return hn::IfThenZeroElse(hn::Abs(x) < all(FLT_MIN), x); };
  ForEachVector(span.count, [&](int64_t i, auto left) HWY_ATTR {
    const auto g = Read(span.gradients + i, left) * all(step.gradient_factor);
    auto m = Read(span.first_moments + i, left);
    auto v = Read(span.second_moments + i, left);
    const bool has_gradient = !hn::AllTrue(floats, g == zero);
    // Most of an embedding table has never had a gradient.
    if (!has_gradient && step.decay_factor == 1 && hn::AllTrue(floats, hn::Or(m, v) == zero))
      return;
    m = flushed(hn::MulAdd(g - m, all(1 - step.beta1), m));
    v = flushed(hn::MulAdd(g * g, all(1 - step.beta2), v * all(step.beta2)));
    const auto weights = hn::NegMulAdd(all(step.rate), m / (hn::Sqrt(v) + all(step.epsilon)),
                                       Read(span.weights + i, left) * before);
    Write(weights * after, span.weights + i, left);
    Write(m, span.first_moments + i, left);
    Write(v, span.second_moments + i, left);
    Write(zero, span.gradients + i, left);
  });
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(SumOfSquares);
HWY_EXPORT(ApplyAdamW);

double SumOfSquares(const float* values, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(SumOfSquares)(values, count);
}

void ApplyAdamW(const AdamWStep& step, const AdamWSpan& span) {
  HWY_DYNAMIC_DISPATCH(ApplyAdamW)(step, span);
}

}  // namespace lockstep
#endif  // HWY_ONCE
