// The activation functions and dropout's mask, for one vector, so that any kernel can fuse them.

#if defined(LOCKSTEP_MODELS_OPS_CPU_ELEMENTWISE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_MODELS_OPS_CPU_ELEMENTWISE_INL_H_
#undef LOCKSTEP_MODELS_OPS_CPU_ELEMENTWISE_INL_H_
#else
#define LOCKSTEP_MODELS_OPS_CPU_ELEMENTWISE_INL_H_
#endif

#include <hwy/highway.h>

#include "models/ops/cpu/elementwise.h"
#include "models/ops/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

struct Point {
  hn::Vec<Floats> value;
  hn::Vec<Floats> slope;
};

// The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, exact to 8e-8.
HWY_INLINE Point Gelu(hn::Vec<Floats> x) {
  const auto density = All(0.39894228F) * ExpOfNegative(All(-0.5F) * x * x);
  const auto t = All(1) / hn::MulAdd(hn::Abs(x), All(0.2316419F), All(1));
  auto series = All(1.330274429F);
  for (const float term : {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F})
    series = hn::MulAdd(series, t, All(term));
  const auto tail = series * t * density;
  const auto share = hn::IfNegativeThenElse(x, tail, All(1) - tail);
  return {x * share, hn::MulAdd(x, density, share)};
}

HWY_INLINE Point Silu(hn::Vec<Floats> x) {
  const auto power = ExpOfNegative(hn::Neg(hn::Abs(x)));
  const auto share = hn::IfNegativeThenElse(x, power, All(1)) / (All(1) + power);
  return {x * share, hn::MulAdd(x * share, All(1) - share, share)};
}

HWY_INLINE Point HardSwish(hn::Vec<Floats> x) {
  const auto share = hn::Clamp(hn::MulAdd(x, All(1.F / 6), All(0.5F)), All(0), All(1));
  return {x * share,
          hn::IfThenElse(hn::Abs(x) < All(3), hn::MulAdd(x, All(1.F / 6), share), share)};
}

// `activation` is one that HasCpuKernel. Each keeps a NaN, which Max would swallow.
HWY_INLINE Point Evaluate(Activation activation, hn::Vec<Floats> x) {
  if (activation == Activation::kRelu)
    return {hn::IfThenZeroElse(x <= All(0), x), hn::IfThenZeroElse(x <= All(0), All(1))};
  if (activation == Activation::kHardSwish) return HardSwish(x);
  return activation == Activation::kSilu ? Silu(x) : Gelu(x);
}

// Returns the factors of the elements from the number `first` on, which are 0 for dropped ones.
HWY_INLINE hn::Vec<Floats> DropoutFactors(DropoutMask mask, int64_t first) {
  const hn::RebindToUnsigned<Floats> words;
  // MurmurHash3's finaliser, in which every bit of the input reaches every bit of the output.
  const auto mix = [&](auto bits) HWY_ATTR {
    bits = (bits ^ hn::ShiftRight<16>(bits)) * hn::Set(words, 0x85ebca6b);
    bits = (bits ^ hn::ShiftRight<13>(bits)) * hn::Set(words, 0xc2b2ae35);
    return bits ^ hn::ShiftRight<16>(bits);
  };
  const auto numbers = hn::Iota(words, static_cast<uint32_t>(mask.key + first));
  const auto bits = mix(mix(numbers) ^ hn::Set(words, static_cast<uint32_t>(mask.key >> 32)));
  const auto threshold = hn::Set(words, static_cast<uint32_t>(mask.probability * 0x1p32));
  return hn::IfThenZeroElse(hn::RebindMask(Floats(), bits < threshold),
                            All(1 / (1 - mask.probability)));
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
