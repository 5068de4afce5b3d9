#include "models/ops/cpu/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/elementwise.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/elementwise-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

void ApplyDropout(DropoutMask mask, int64_t first, int64_t count, const float* x,
                  const float* residual, float* out) {
  ForEachVector(count, [&](int64_t i, auto some) HWY_ATTR {
    auto value = Read(x + i, some) * DropoutFactors(mask, first + i);
    if (residual != nullptr) value += Read(residual + i, some);
    Write(value, out + i, some);
  });
}

void ApplyActivation(Activation activation, int64_t count, Activations x, Activations dy,
                     Activations out) {
  ForEachVector(count, [&](int64_t i, auto some) HWY_ATTR {
    const Point point = Evaluate(activation, Read(x, i, some));
    Write(dy ? Read(dy, i, some) * point.slope : point.value, out, i, some);
  });
}

void AddRows(int64_t rows, int64_t columns, Activations x, Activations weights, float* sums) {
  constexpr int64_t kRowsInRegisters = 8;
  for (int64_t first = 0; first < rows; first += kRowsInRegisters) {
    const int64_t end = HWY_MIN(rows, first + kRowsInRegisters) * columns;
    ForEachVector(columns, [&](int64_t column, auto some) HWY_ATTR {
      auto sum = All(0);
      for (int64_t i = first * columns + column; i < end; i += columns)
        sum = hn::MulAdd(Read(x, i, some), weights ? Read(weights, i, some) : All(1), sum);
      Write(sum + Read(sums + column, some), sums + column, some);
    });
  }
}

void ScaleRows(int64_t rows, int64_t columns, Activations x, const float* factors,
               const float* shifts, Activations y) {
  for (int64_t row = 0; row < rows; ++row) {
    ForEachVector(columns, [&](int64_t i, auto some) HWY_ATTR {
      const auto shift = shifts != nullptr ? Read(shifts + i, some) : All(0);
      Write(hn::MulAdd(Read(x, row * columns + i, some), Read(factors + i, some), shift), y,
            row * columns + i, some);
    });
  }
}

void MaxPoolImage(int64_t height, int64_t width, int64_t channels, Activations x, Activations y) {
  for (int64_t row = 0; row < height; row += 2) {
    for (int64_t column = 0; column < width; column += 2, y = y + channels) {
      ForEachVector(channels, [&](int64_t channel, auto some) HWY_ATTR {
        auto most = All(-INFINITY);
        for (const int64_t i : {HWY_MAX(0, row - 1), row, HWY_MIN(height - 1, row + 1)}) {
          for (const int64_t j : {HWY_MAX(0, column - 1), column, HWY_MIN(width - 1, column + 1)}) {
            const auto value = Read(x, (i * width + j) * channels + channel, some);
            most = hn::IfThenElse(hn::Or(value > most, hn::IsNaN(value)), value, most);
          }
        }
        Write(most, y, channel, some);
      });
    }
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(AddRows);
HWY_EXPORT(ApplyActivation);
HWY_EXPORT(ApplyDropout);
HWY_EXPORT(MaxPoolImage);
HWY_EXPORT(ScaleRows);

void MaxPoolImage(int64_t height, int64_t width, int64_t channels, Activations x, Activations y) {
  HWY_DYNAMIC_DISPATCH(MaxPoolImage)(height, width, channels, x, y);
}

void ApplyDropout(DropoutMask mask, int64_t first, int64_t count, const float* x,
                  const float* residual, float* out) {
  HWY_DYNAMIC_DISPATCH(ApplyDropout)(mask, first, count, x, residual, out);
}

void ApplyActivation(Activation activation, int64_t count, Activations x, Activations dy,
                     Activations out) {
  HWY_DYNAMIC_DISPATCH(ApplyActivation)(activation, count, x, dy, out);
}

void AddRows(int64_t rows, int64_t columns, Activations x, Activations weights, float* sums) {
  HWY_DYNAMIC_DISPATCH(AddRows)(rows, columns, x, weights, sums);
}

void ScaleRows(int64_t rows, int64_t columns, Activations x, const float* factors,
               const float* shifts, Activations y) {
  HWY_DYNAMIC_DISPATCH(ScaleRows)(rows, columns, x, factors, shifts, y);
}

}  // namespace lockstep
#endif  // HWY_ONCE
