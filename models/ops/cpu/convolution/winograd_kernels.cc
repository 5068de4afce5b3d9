#include "models/ops/cpu/convolution/winograd_kernels.h"

#include <array>
#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/convolution/winograd_kernels.cc"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <size_t kRows, size_t kColumns>
using Table = std::array<std::array<double, kColumns>, kRows>;

// The interpolation points are these and infinity. They round less than the usual 0, ±1 and ±2.
constexpr std::array<double, 5> kPoints = {0, 0.625, -0.625, 1.5, -1.5};

// Row i holds the coefficients of the polynomial whose roots are all points but the ith.
constexpr Table<6, 6> Interpolation() {
  Table<6, 6> table{};
  for (size_t i = 0; i < 6; ++i) {
    table[i][0] = 1;
    for (size_t root = 0; root < kPoints.size(); ++root) {
      if (root == i) continue;
      for (size_t power = 6; power-- > 0;)
        table[i][power] = (power > 0 ? table[i][power - 1] : 0) - kPoints[root] * table[i][power];
    }
  }
  return table;
}

// Row i holds the powers of the ith point. `scaled` divides them by its distances to the others.
template <size_t kTerms>
constexpr Table<6, kTerms> Evaluation(bool scaled) {
  Table<6, kTerms> table{};
  for (size_t i = 0; i < kPoints.size(); ++i) {
    table[i][0] = 1;
    for (const double other : kPoints) {
      if (scaled && other != kPoints[i]) table[i][0] /= kPoints[i] - other;
    }
    for (size_t power = 1; power < kTerms; ++power)
      table[i][power] = table[i][power - 1] * kPoints[i];
  }
  table.back().back() = 1;
  return table;
}

template <size_t kRows, size_t kColumns>
constexpr Table<kColumns, kRows> Transposed(const Table<kRows, kColumns>& table) {
  Table<kColumns, kRows> result{};
  for (size_t i = 0; i < kRows * kColumns; ++i)
    result[i % kColumns][i / kColumns] = table[i / kColumns][i % kColumns];
  return result;
}

using Floats = hn::CappedTag<float, kWinogradChannels>;
using Vector = hn::Vec<Floats>;

// Returns true if the second line is the first with the sign of every other entry changed. Opposite
// points give such lines, and the kernels then need only half the multiplications.
template <size_t kSize>
constexpr bool AreTwins(const std::array<double, kSize>& first,
                        const std::array<double, kSize>& second, size_t changed) {
  for (size_t i = 0; i < kSize; ++i) {
    if (second[i] != (i % 2 == changed ? -first[i] : first[i])) return false;
  }
  return true;
}

// Sums every `step`th term from `first` on. Once this is unrolled, zeros and ones cost nothing.
template <size_t kTerms>
HWY_INLINE Vector Dot(const std::array<double, kTerms>& row, const Vector* values, size_t first = 0,
                      size_t step = 1) {
  const auto factor = [&](size_t i)
                          HWY_ATTR { return hn::Set(Floats(), static_cast<float>(row[i])); };
  size_t start = kTerms;  // A term whose factor is 1 is the cheapest start.
#pragma unroll
  for (size_t i = 0; i < kTerms; ++i) {
    if (i % step == first && row[i] != 0 && (start == kTerms || row[i] == 1)) start = i;
  }
  Vector sum = values[start] * factor(start);
#pragma unroll
  for (size_t i = 0; i < kTerms; ++i) {
    if (i % step == first && row[i] != 0 && i != start) sum = hn::MulAdd(values[i], factor(i), sum);
  }
  return sum;
}

// Computes out = table * in. The lines of the points 1 and 2, and of 3 and 4, are twins.
template <auto kTable>
HWY_INLINE void Transform(const Vector* in, Vector* out) {
  constexpr size_t kOut = kTable.size();
  if constexpr (kOut == 6) {
    constexpr size_t kChanged = AreTwins(kTable[1], kTable[2], 0) ? 0 : 1;
    static_assert(AreTwins(kTable[1], kTable[2], kChanged) &&
                  AreTwins(kTable[3], kTable[4], kChanged));
#pragma unroll
    for (size_t i = 1; i < 5; i += 2) {
      const Vector kept = Dot(kTable[i], in, 1 - kChanged, 2),
                   changed = Dot(kTable[i], in, kChanged, 2);
      out[i] = kept + changed;
      out[i + 1] = kept - changed;
    }
    out[0] = Dot(kTable[0], in);
    out[5] = Dot(kTable[5], in);
  } else {
    constexpr auto kColumns = Transposed(kTable);
    static_assert(AreTwins(kColumns[1], kColumns[2], 1) && AreTwins(kColumns[3], kColumns[4], 1));
    const Vector folded[2][4] = {{in[0], in[1] + in[2], in[3] + in[4], in[5]},
                                 {in[0], in[1] - in[2], in[3] - in[4], in[5]}};
#pragma unroll
    for (size_t i = 0; i < kOut; ++i)
      out[i] =
          Dot(std::array{kTable[i][0], kTable[i][1], kTable[i][3], kTable[i][5]}, folded[i % 2]);
  }
}

// Computes to = table * from * transpose(table) for each channel.
template <auto kTable, bool kAdd = false>
void Sandwich(const float* const* from, float* const* to, int64_t channels) {
  constexpr size_t kOut = kTable.size();
  constexpr size_t kIn = kTable[0].size();
  const Floats floats;
  for (int64_t channel = 0; channel < channels; channel += hn::Lanes(floats)) {
    Vector half[kOut][kIn];
    for (size_t column = 0; column < kIn; ++column) {
      Vector values[kIn], results[kOut];
#pragma unroll
      for (size_t i = 0; i < kIn; ++i)
        values[i] = hn::LoadU(floats, from[i * kIn + column] + channel);
      Transform<kTable>(values, results);
#pragma unroll
      for (size_t i = 0; i < kOut; ++i) half[i][column] = results[i];
    }
    for (size_t row = 0; row < kOut; ++row) {
      Vector values[kOut];
      Transform<kTable>(half[row], values);
#pragma unroll
      for (size_t i = 0; i < kOut; ++i) {
        float* const place = to[row * kOut + i] + channel;
        hn::StoreU(kAdd ? values[i] + hn::LoadU(floats, place) : values[i], floats, place);
      }
    }
  }
}

void ApplyWinogradMap(WinogradMap map, const float* const* from, float* const* to,
                      int64_t channels) {
  switch (map) {
    case WinogradMap::kInput:
      return Sandwich<Interpolation()>(from, to, channels);
    case WinogradMap::kWeight:
      return Sandwich<Evaluation<3>(true)>(from, to, channels);
    case WinogradMap::kOutput:
      return Sandwich<Transposed(Evaluation<4>(false))>(from, to, channels);
    case WinogradMap::kOutputGradient:
      return Sandwich<Evaluation<4>(false)>(from, to, channels);
    case WinogradMap::kWeightGradient:
      return Sandwich<Transposed(Evaluation<3>(true)), true>(from, to, channels);
  }
}

// Computes kWinogradChannels columns of kRows rows, whose sums stay in registers.
template <int kRows>
HWY_INLINE void MultiplyRows(const Matrix& a, int64_t row, const Matrix& b, int64_t column,
                             bool add, float* out) {
  const Floats floats;
  constexpr int kLanes = hn::MaxLanes(floats);
  constexpr int kVectors = kWinogradChannels / kLanes;
  const int64_t down = a.transposed ? 1 : a.stride;
  const int64_t along = a.transposed ? a.stride : 1;
  Vector sums[kRows * kVectors];
#pragma unroll
  for (Vector& sum : sums) sum = hn::Zero(floats);
  for (int64_t k = 0; k < b.rows; ++k) {
#pragma unroll
    for (int i = 0; i < kRows * kVectors; ++i) {
      sums[i] = hn::MulAdd(
          hn::Set(floats, a.data[(row + i / kVectors) * down + k * along]),
          hn::LoadU(floats, b.data + k * b.stride + column + i % kVectors * kLanes), sums[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < kRows * kVectors; ++i) {
    float* const place = out + (row + i / kVectors) * b.columns + column + i % kVectors * kLanes;
    hn::StoreU(add ? sums[i] + hn::LoadU(floats, place) : sums[i], floats, place);
  }
}

void MultiplySmall(const Matrix& a, const Matrix& b, bool add, float* out) {
  constexpr int kRows = (hn::MaxLanes(Floats()) + 1) / 2;  // This gives eight independent sums.
  const Matrix left = a;  // The compiler knows that no store aliases these copies.
  const Matrix right = b;
  const int64_t rows = a.transposed ? a.columns : a.rows;
  for (int64_t column = 0; column < right.columns; column += kWinogradChannels) {
    int64_t row = 0;
    for (; row + kRows <= rows; row += kRows)
      MultiplyRows<kRows>(left, row, right, column, add, out);
    for (; row < rows; ++row) MultiplyRows<1>(left, row, right, column, add, out);
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(ApplyWinogradMap);
HWY_EXPORT(MultiplySmall);

void MultiplySmall(const Matrix& a, const Matrix& b, bool add, float* out) {
  HWY_DYNAMIC_DISPATCH(MultiplySmall)(a, b, add, out);
}

void ApplyWinogradMap(WinogradMap map, const float* const* from, float* const* to,
                      int64_t channels) {
  HWY_DYNAMIC_DISPATCH(ApplyWinogradMap)(map, from, to, channels);
}

}  // namespace lockstep
#endif  // HWY_ONCE
