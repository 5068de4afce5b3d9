// Softmax and GELU.

#include <cmath>

#include "models/ops/cpu/primitives.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/exponential_kernels.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void SoftmaxRows(int64_t rows, int64_t columns, float scale, float* x) {
  const Floats floats;
  const auto lowest = hn::Set(floats, -INFINITY), factor = hn::Set(floats, scale);
  for (float* row = x; row < x + rows * columns; row += columns) {
    auto most = lowest, total = hn::Zero(floats);
    ForEachVector(columns, [&](int64_t i, auto count)
                               HWY_ATTR { most = hn::Max(most, Read(row + i, count, lowest)); });
    most = hn::MaxOfLanes(floats, most);
    ForEachVector(columns, [&](int64_t i, auto count) HWY_ATTR {
      const auto power = ExpOfNegative((Read(row + i, count, lowest) - most) * factor);
      total += power;
      Write(power, row + i, count);
    });
    const auto share = hn::Set(floats, 1 / hn::ReduceSum(floats, total));
    ForEachVector(columns, [&](int64_t i, auto count)
                               HWY_ATTR { Write(Read(row + i, count) * share, row + i, count); });
  }
}

void SoftmaxRowsBackward(int64_t rows, int64_t columns, float scale, const float* p,
                         float* gradient) {
  const Floats floats;
  for (int64_t row = 0; row < rows; ++row, p += columns, gradient += columns) {
    auto mean = hn::Zero(floats);
    ForEachVector(columns, [&](int64_t i, auto count) HWY_ATTR {
      mean = hn::MulAdd(Read(p + i, count), Read(gradient + i, count), mean);
    });
    mean = hn::SumOfLanes(floats, mean);
    ForEachVector(columns, [&](int64_t i, auto count) HWY_ATTR {
      Write((Read(gradient + i, count) - mean) * Read(p + i, count) * hn::Set(floats, scale),
            gradient + i, count);
    });
  }
}

// The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, exact to 8e-8.
void Gelu(int64_t count, const float* x, const float* dy, float* out) {
  const auto constant = [](float value) HWY_ATTR { return hn::Set(Floats(), value); };
  ForEachVector(count, [&](int64_t i, auto some) HWY_ATTR {
    const auto value = Read(x + i, some);
    const auto density = constant(0.39894228F) * ExpOfNegative(constant(-0.5F) * value * value);
    const auto t = constant(1) / hn::MulAdd(hn::Abs(value), constant(0.2316419F), constant(1));
    auto series = constant(1.330274429F);
    for (const float term : {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F})
      series = hn::MulAdd(series, t, constant(term));
    const auto tail = series * t * density;
    const auto share = hn::IfNegativeThenElse(value, tail, constant(1) - tail);
    Write(dy == nullptr ? value * share : Read(dy + i, some) * hn::MulAdd(value, density, share),
          out + i, some);
  });
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(Gelu);
HWY_EXPORT(SoftmaxRows);
HWY_EXPORT(SoftmaxRowsBackward);

void SoftmaxRows(int64_t rows, int64_t columns, float scale, float* x) {
  HWY_DYNAMIC_DISPATCH(SoftmaxRows)(rows, columns, scale, x);
}

void SoftmaxRowsBackward(int64_t rows, int64_t columns, float scale, const float* p,
                         float* gradient) {
  HWY_DYNAMIC_DISPATCH(SoftmaxRowsBackward)(rows, columns, scale, p, gradient);
}

void Gelu(int64_t count, const float* x, const float* dy, float* out) {
  HWY_DYNAMIC_DISPATCH(Gelu)(count, x, dy, out);
}

}  // namespace lockstep
#endif  // HWY_ONCE
