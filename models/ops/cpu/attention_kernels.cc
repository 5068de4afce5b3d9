#include "models/ops/cpu/attention_kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/attention_kernels.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// A tile of a product has so many rows, of as many vectors as the registers hold.
constexpr int kTileRows = 6;
constexpr int kMostVectors = HWY_MAX_BYTES >= 64 ? 4 : 2;

// Computes the columns from `column` on, in strips of kVectors vectors and then in a narrower one.
template <int kVectors>
HWY_INLINE void MultiplyStrips(const Matrix& a, const Padded& b, bool adds, const Padded& out,
                               int64_t column) {
  const Floats floats;
  const int64_t lanes = hn::Lanes(floats), stride = b.stride();
  const int64_t down = a.transposed ? 1 : a.stride, across = a.transposed ? a.stride : 1;
  for (; column + kVectors * lanes <= stride; column += kVectors * lanes) {
    for (int64_t row = 0; row < out.rows; row += kTileRows) {
      const float* factors[kTileRows];  // A tile that overhangs repeats the last row.
      hn::Vec<Floats> sums[kTileRows][kVectors];
      for (int i = 0; i < kTileRows; ++i) {
        factors[i] = a.data + std::min(row + i, out.rows - 1) * down;
        for (auto& sum : sums[i]) sum = All(0);
      }
      for (int64_t k = 0; k < b.rows; ++k) {
        hn::Vec<Floats> right[kVectors];
        for (int j = 0; j < kVectors; ++j)
          right[j] = hn::LoadU(floats, b.data + k * stride + column + j * lanes);
        for (int i = 0; i < kTileRows; ++i) {
          for (int j = 0; j < kVectors; ++j)
            sums[i][j] = hn::MulAdd(All(factors[i][k * across]), right[j], sums[i][j]);
        }
      }
      HWY_UNROLL(kTileRows)
      for (int i = 0; i < kTileRows; ++i) {
        if (row + i >= out.rows) continue;
        for (int j = 0; j < kVectors; ++j) {
          float* const place = out.data + (row + i) * stride + column + j * lanes;
          hn::StoreU(adds ? sums[i][j] + hn::LoadU(floats, place) : sums[i][j], floats, place);
        }
      }
    }
  }
  if constexpr (kVectors > 1) MultiplyStrips<kVectors - 1>(a, b, adds, out, column);
}

void MultiplyPadded(Matrix a, Padded b, bool adds, Padded out) {
  MultiplyStrips<kMostVectors>(a, b, adds, out, 0);
}

void SoftmaxColumns(float scale, Padded x) {
  const Floats floats;
  const int64_t stride = x.stride(), size = x.size();
  for (float* column = x.data; column < x.data + stride; column += hn::Lanes(floats)) {
    auto most = All(-INFINITY), total = All(0);
    for (int64_t i = 0; i < size; i += stride) most = hn::Max(most, hn::LoadU(floats, column + i));
    for (int64_t i = 0; i < size; i += stride) {
      const auto power = ExpOfNegative((hn::LoadU(floats, column + i) - most) * All(scale));
      total += power;
      hn::StoreU(power, floats, column + i);
    }
    const auto share = All(1) / total;
    for (int64_t i = 0; i < size; i += stride)
      hn::StoreU(hn::LoadU(floats, column + i) * share, floats, column + i);
  }
}

void SoftmaxColumnsBackward(float scale, Padded p, Padded gradient) {
  const Floats floats;
  const int64_t stride = p.stride(), size = p.size();
  for (int64_t column = 0; column < stride; column += hn::Lanes(floats)) {
    auto mean = All(0);
    for (int64_t i = column; i < size; i += stride)
      mean = hn::MulAdd(hn::LoadU(floats, p.data + i), hn::LoadU(floats, gradient.data + i), mean);
    for (int64_t i = column; i < size; i += stride)
      hn::StoreU((hn::LoadU(floats, gradient.data + i) - mean) * hn::LoadU(floats, p.data + i) *
                     All(scale),
                 floats, gradient.data + i);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(MultiplyPadded);
HWY_EXPORT(SoftmaxColumns);
HWY_EXPORT(SoftmaxColumnsBackward);

void MultiplyPadded(Matrix a, Padded b, bool adds, Padded out) {
  HWY_DYNAMIC_DISPATCH(MultiplyPadded)(a, b, adds, out);
}

void SoftmaxColumns(float scale, Padded x) { HWY_DYNAMIC_DISPATCH(SoftmaxColumns)(scale, x); }

void SoftmaxColumnsBackward(float scale, Padded p, Padded gradient) {
  HWY_DYNAMIC_DISPATCH(SoftmaxColumnsBackward)(scale, p, gradient);
}

}  // namespace lockstep
#endif  // HWY_ONCE
