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
#include <type_traits>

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

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
