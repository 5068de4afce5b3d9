// Loops over floats for kernels that Highway compiles once for each instruction set. A masked store
// is several times as slow as a plain one on AMD's processors, so only a last, partial vector has
// one.

#if defined(LOCKSTEP_MODELS_OPS_CPU_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_MODELS_OPS_CPU_VECTORS_INL_H_
#undef LOCKSTEP_MODELS_OPS_CPU_VECTORS_INL_H_
#else
#define LOCKSTEP_MODELS_OPS_CPU_VECTORS_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <numbers>
#include <type_traits>

#include "models/ops/cpu/activations.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;

// Calls work(i, count) for each vector of a row. The count is a number only for a last, partial
// one, so the others are read and written without a mask.
template <typename Work>
HWY_INLINE void ForEachVector(int64_t columns, const Work& work) {
  const int64_t lanes = hn::Lanes(Floats());
  int64_t i = 0;
  for (; i + lanes <= columns; i += lanes) work(i, std::true_type());
  if (i < columns) work(i, columns - i);
}

template <typename Count>
HWY_INLINE hn::Vec<Floats> Read(const float* from, Count count,
                                hn::Vec<Floats> otherwise = hn::Zero(Floats())) {
  if constexpr (std::is_integral_v<Count>) return hn::LoadNOr(otherwise, Floats(), from, count);
  return hn::LoadU(Floats(), from);
}

template <typename Count>
HWY_INLINE void Write(hn::Vec<Floats> values, float* to, Count count) {
  if constexpr (std::is_integral_v<Count>) return hn::StoreN(values, Floats(), to, count);
  hn::StoreU(values, Floats(), to);
}

using Bfloats = hn::Rebind<hwy::bfloat16_t, Floats>;

template <typename Count>
HWY_INLINE hn::Vec<Floats> Read(Activations from, int64_t i, Count count) {
  if (!from.is_bf16) return Read(from.floats() + i, count);
  const auto* const values = static_cast<const hwy::bfloat16_t*>(from.data) + i;
  if constexpr (std::is_integral_v<Count>)
    return hn::PromoteTo(Floats(), hn::LoadN(Bfloats(), values, count));
  return hn::PromoteTo(Floats(), hn::LoadU(Bfloats(), values));
}

template <typename Count>
HWY_INLINE void Write(hn::Vec<Floats> values, Activations to, int64_t i, Count count) {
  if (!to.is_bf16) return Write(values, to.floats() + i, count);
  auto* const place = static_cast<hwy::bfloat16_t*>(to.data) + i;
  const auto narrow = hn::DemoteTo(Bfloats(), values);
  if constexpr (std::is_integral_v<Count>) return hn::StoreN(narrow, Bfloats(), place, count);
  hn::StoreU(narrow, Bfloats(), place);
}

// A product evicts a layer's inputs and outputs from the second-level cache, and the pass after it
// is too short for the processor to learn their streams.
HWY_INLINE void PrefetchAhead(Activations x, int64_t i) {
  constexpr int64_t kElementsAhead = 1024;
  __builtin_prefetch((x + (i + kElementsAhead)).data);
}

HWY_INLINE hn::Vec<Floats> All(float value) { return hn::Set(Floats(), value); }

// Returns exp(x) for x <= 0, or NaN. It is 0 from -87 down. This needs fewer steps than a
// general exp: x = n ln 2 + r, and exp(r) is its Taylor series, which is exact to 6e-9.
HWY_INLINE hn::Vec<Floats> ExpOfNegative(hn::Vec<Floats> x) {
  const hn::RebindToSigned<Floats> integers;
  x = hn::IfThenElse(x < All(-87), All(-87), x);
  // Adding this rounds n to an integer, and leaves it in the last bits with the exponent's bias.
  const auto rounder = All(0x1.8p23F + 127);
  const auto rounded = hn::MulAdd(x, All(std::numbers::log2e_v<float>), rounder);
  const auto n = rounded - rounder;
  const auto r = hn::MulAdd(n, All(2.12194440e-4F), hn::MulAdd(n, All(-0.693359375F), x));
  auto series = All(1.F / 5040);
  for (const float term : {1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F, 1.F, 1.F})
    series = hn::MulAdd(series, r, All(term));
  const auto power =
      series * hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(integers, rounded)));
  return hn::IfThenZeroElse(x == All(-87), power);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
