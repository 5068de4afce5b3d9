#include "models/ops/cpu/packed/int8_kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/packed/int8_kernels.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/elementwise-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// It is within 3e-4 of GELU, in a third of the steps. The polynomial is a minimax fit of the normal
// distribution between -4 and 4.
HWY_INLINE hn::Vec<Floats> RoughGelu(hn::Vec<Floats> x) {
  const auto near = hn::Clamp(x, All(-4), All(4)), square = near * near;
  auto series = All(2.14456106e-8F);
  for (const float term : {-1.52931681e-6F, 4.65660551e-5F, -8.00485809e-4F, 8.70681208e-3F,
                           -6.44297693e-2F, 3.97781563e-1F})
    series = hn::MulAdd(series, square, All(term));
  return x * hn::Clamp(hn::MulAdd(series, near, All(0.5F)), All(0), All(1));
}

ByteRange RangeOf(Activations x, int64_t count) {
  auto least = All(0), most = All(0), zeros = All(0);
  ForEachVector(count, [&](int64_t i, auto some) HWY_ATTR {
    const auto value = Read(x, i, some);
    PrefetchAhead(x, i);
    least = hn::Min(least, value);
    most = hn::Max(most, value);
    zeros = hn::Or(zeros, value - value);  // It stays 0 for finite values alone.
  });
  const float low = hn::ReduceMin(Floats(), least), high = hn::ReduceMax(Floats(), most);
  const float scale = std::max((high - low) / 255, std::numeric_limits<float>::min());
  return {hn::AllTrue(Floats(), zeros == All(0)) ? scale : NAN, std::nearbyint(-low / scale)};
}

void Quantize(Activations x, int64_t count, ByteRange range, uint8_t* bytes) {
  const hn::Rebind<uint8_t, Floats> narrow;
  const auto factor = All(1 / range.scale), zero = All(range.zero);
  ForEachVector(count, [&](int64_t i, auto some) HWY_ATTR {
    const auto codes =
        hn::DemoteTo(narrow, hn::NearestInt(hn::MulAdd(Read(x, i, some), factor, zero)));
    if constexpr (std::is_integral_v<decltype(some)>) {
      hn::StoreN(codes, narrow, bytes + i, some);
    } else {
      hn::StoreU(codes, narrow, bytes + i);
    }
  });
}

void QuantizeRows(Activations x, int64_t rows, int64_t columns, ByteRange* ranges, uint8_t* bytes) {
  // Rows are taken in groups, so that the latency of one's range hides behind the others'.
  constexpr int64_t kGroup = 4;
  for (int64_t first = 0; first < rows; first += kGroup) {
    const int64_t end = std::min(rows, first + kGroup);
    for (int64_t row = first; row < end; ++row)
      ranges[row] = HWY_NAMESPACE::RangeOf(x + row * columns, columns);
    for (int64_t row = first; row < end; ++row)
      HWY_NAMESPACE::Quantize(x + row * columns, columns, ranges[row], bytes + row * columns);
  }
}

void DequantizeRows(Dequantization how, int64_t rows, const ByteRange* ranges, int64_t range_step,
                    const int32_t* sums, Activations residual, Activations y) {
  const hn::RebindToSigned<Floats> integers;
  const bool is_rough = y.is_bf16 && how.activation == Activation::kGelu;
  for (int64_t row = 0; row < rows; ++row) {
    const auto scale = All(ranges[row * range_step].scale),
               zero = All(ranges[row * range_step].zero);
    const int64_t start = row * how.columns;
    ForEachVector(how.columns, [&](int64_t i, auto some) HWY_ATTR {
      const auto bits = Read(reinterpret_cast<const float*>(sums) + start + i, some);
      const auto sum = hn::ConvertTo(Floats(), hn::BitCast(integers, bits));
      auto value = hn::MulAdd(hn::NegMulAdd(zero, Read(how.weight_sums + i, some), sum) * scale,
                              Read(how.scales + i, some), Read(how.shifts + i, some));
      if (residual) {
        value += Read(residual, start + i, some);
        PrefetchAhead(residual, start + i);
      }
      PrefetchAhead(y, start + i);
      if (how.activation)
        value = is_rough ? RoughGelu(value) : Evaluate(*how.activation, value).value;
      Write(value, y, start + i, some);
    });
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(DequantizeRows);
HWY_EXPORT(Quantize);
HWY_EXPORT(QuantizeRows);
HWY_EXPORT(RangeOf);

ByteRange RangeOf(Activations x, int64_t count) { return HWY_DYNAMIC_DISPATCH(RangeOf)(x, count); }

void Quantize(Activations x, int64_t count, ByteRange range, uint8_t* bytes) {
  HWY_DYNAMIC_DISPATCH(Quantize)(x, count, range, bytes);
}

void QuantizeRows(Activations x, int64_t rows, int64_t columns, ByteRange* ranges, uint8_t* bytes) {
  HWY_DYNAMIC_DISPATCH(QuantizeRows)(x, rows, columns, ranges, bytes);
}

void DequantizeRows(Dequantization how, int64_t rows, const ByteRange* ranges, int64_t range_step,
                    const int32_t* sums, Activations residual, Activations y) {
  HWY_DYNAMIC_DISPATCH(DequantizeRows)(how, rows, ranges, range_step, sums, residual, y);
}

}  // namespace lockstep
#endif  // HWY_ONCE
