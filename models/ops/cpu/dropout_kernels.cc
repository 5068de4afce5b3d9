#include "models/ops/cpu/primitives.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/dropout_kernels.cc"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.
#include <hwy/highway.h>

#include "models/ops/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void ApplyDropout(DropoutMask mask, int64_t first, int64_t count, const float* x,
                  const float* residual, float* out) {
  const hn::ScalableTag<float> floats;
  const hn::RebindToUnsigned<decltype(floats)> words;
  const auto threshold = hn::Set(words, static_cast<uint32_t>(mask.probability * 0x1p32));
  const auto scale = hn::Set(floats, 1 / (1 - mask.probability));
  // MurmurHash3's finaliser, in which every bit of the input reaches every bit of the output.
  const auto mix = [&](auto bits) HWY_ATTR {
    bits = (bits ^ hn::ShiftRight<16>(bits)) * hn::Set(words, 0x85ebca6b);
    bits = (bits ^ hn::ShiftRight<13>(bits)) * hn::Set(words, 0xc2b2ae35);
    return bits ^ hn::ShiftRight<16>(bits);
  };
  ForEachVector(count, [&](int64_t i, auto left) HWY_ATTR {
    const auto numbers = hn::Iota(words, static_cast<uint32_t>(mask.key + first + i));
    const auto bits = mix(mix(numbers) ^ hn::Set(words, static_cast<uint32_t>(mask.key >> 32)));
    auto value =
        Read(x + i, left) * hn::IfThenZeroElse(hn::RebindMask(floats, bits < threshold), scale);
    if (residual != nullptr) value += Read(residual + i, left);
    Write(value, out + i, left);
  });
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(ApplyDropout);

void ApplyDropout(DropoutMask mask, int64_t first, int64_t count, const float* x,
                  const float* residual, float* out) {
  HWY_DYNAMIC_DISPATCH(ApplyDropout)(mask, first, count, x, residual, out);
}

}  // namespace lockstep
#endif  // HWY_ONCE
