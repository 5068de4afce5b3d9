#include "models/ops/cpu/product_kernels.h"

#include <hwy/cache_control.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/product_kernels.cc"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kWidestPanel / 2>;
using Vector = hn::Vec<Floats>;
constexpr int64_t kLanes = hn::MaxLanes(Floats());
constexpr int64_t kPanel = 2 * kLanes;

int64_t PanelWidth() { return kPanel; }

// Both write whole vectors, and so may write past the end.
HWY_INLINE void Copy(const float* from, int64_t count, const float* readable_end, float* to) {
  if (HWY_UNLIKELY(from + count + kLanes > readable_end)) return void(std::copy_n(from, count, to));
#pragma clang loop unroll(disable)
  for (int64_t i = 0; i < count; i += kLanes) {
    Vector values = hn::LoadU(Floats(), from + i);
    asm("" : "+x"(values.raw));  // Or the loop becomes a call of memcpy, which is slow for so few.
    hn::StoreU(values, Floats(), to + i);
  }
}
HWY_INLINE void Clear(int64_t count, float* to) {
  for (int64_t i = 0; i < count; i += kLanes) hn::StoreU(hn::Zero(Floats()), Floats(), to + i);
}

void GatherPatches(const Patches& patches, Range rows, Range columns, float* out, int64_t stride) {
  const auto [images, count, channels, down, across] = patches;
  const int64_t line = across.pixels * channels, window = across.taps * channels;
  const float* const end = images + count * down.pixels * line;
  const int64_t first_tap = columns.first / window, first_skipped = columns.first % window;
  int64_t x = rows.first % across.places, y = rows.first / across.places % down.places;
  const float* image = images + rows.first / across.places / down.places * down.pixels * line;
  for (int64_t row = 0; row < rows.count; ++row, out += stride) {
    // One line of the window is one run of floats.
    int64_t pixel_row = down.first + y * down.step + first_tap, skipped = first_skipped;
    for (int64_t done = 0; done < columns.count; ++pixel_row, skipped = 0) {
      const int64_t length = std::min(window - skipped, columns.count - done);
      const int64_t start = (across.first + x * across.step) * channels + skipped;
      const bool inside = pixel_row >= 0 && pixel_row < down.pixels;
      if (HWY_LIKELY(inside && start >= 0 && start + length <= line)) {
        Copy(image + pixel_row * line + start, length, end, out + done);
      } else {
        Clear(length, out + done);
        const int64_t low = std::max<int64_t>(start, 0), high = std::min(start + length, line);
        if (inside && low < high)
          std::copy_n(image + pixel_row * line + low, high - low, out + done + low - start);
      }
      done += length;
    }
    if (++x < across.places) continue;
    x = 0;
    if (++y < down.places) continue;
    y = 0;
    image += down.pixels * line;
  }
}

// Each of the block's stored rows becomes a column.
void PackTransposed(const Matrix& block, int64_t depth, float* panels) {
  const auto [data, rows, columns, stride, transposed] = block;
  const hn::FixedTag<float, 4> four;
  for (int64_t row = 0; row < hwy::DivCeil(rows, kPanel) * kPanel; row += 4) {
    float* const to = panels + row / kPanel * kPanel * depth + row % kPanel;
    int64_t k = 0;
    for (; row + 4 <= rows && k + 4 <= columns; k += 4) {
      const auto load = [&](int i)
                            HWY_ATTR { return hn::LoadU(four, data + (row + i) * stride + k); };
      const auto low01 = hn::InterleaveLower(four, load(0), load(1));
      const auto low23 = hn::InterleaveLower(four, load(2), load(3));
      const auto high01 = hn::InterleaveUpper(four, load(0), load(1));
      const auto high23 = hn::InterleaveUpper(four, load(2), load(3));
      hn::StoreU(hn::ConcatLowerLower(four, low23, low01), four, to + k * kPanel);
      hn::StoreU(hn::ConcatUpperUpper(four, low23, low01), four, to + (k + 1) * kPanel);
      hn::StoreU(hn::ConcatLowerLower(four, high23, high01), four, to + (k + 2) * kPanel);
      hn::StoreU(hn::ConcatUpperUpper(four, high23, high01), four, to + (k + 3) * kPanel);
    }
    for (; k < columns; ++k) {
      for (int64_t i = 0; i < 4; ++i)
        to[k * kPanel + i] = row + i < rows ? data[(row + i) * stride + k] : 0;
    }
  }
}

// The packers go down this many rows at a time, so that they write whole cache lines.
constexpr int64_t kPackedRows = 8;

void PackPanels(const Matrix& block, int64_t depth, float* panels) {
  if (block.transposed) return PackTransposed(block, depth, panels);
  const auto [data, rows, columns, stride, transposed] = block;
  for (int64_t top = 0; top < rows; top += kPackedRows) {
    for (int64_t column = 0; column < columns; column += kPanel) {
      for (int64_t k = top; k < std::min(rows, top + kPackedRows); ++k) {
        const float* const from = data + k * stride + column;
        float* const to = panels + column * depth + k * kPanel;
        hwy::Prefetch(from + kPackedRows * stride);
        for (int64_t i = 0; i < kPanel; i += kLanes) {
          const int64_t left = columns - column - i;
          hn::StoreU(left >= kLanes ? hn::LoadU(Floats(), from + i)
                                    : hn::LoadN(Floats(), from + i, std::max<int64_t>(0, left)),
                     Floats(), to + i);
        }
      }
    }
  }
}

void PackStrips(const Matrix& block, int64_t depth, float* strips) {
  const auto [data, rows, columns, stride, transposed] = block;
  for (int64_t top = 0; top < rows; top += kPackedRows) {
    for (int64_t column = 0; column < columns; column += kTileRows) {
      for (int64_t k = top; k < std::min(rows, top + kPackedRows); ++k) {
        const float* const from = data + k * stride + column;
        float* const to = strips + column * depth + k * kTileRows;
        hwy::Prefetch(from + kPackedRows * stride);
        if (HWY_LIKELY(column + kTileRows <= columns)) {
          hwy::CopyBytes<kTileRows * sizeof(float)>(from, to);
        } else {
          std::copy_n(from, columns - column, to);
        }
      }
    }
  }
}

// The tile's sums stay in registers.
template <int kRows, int kVectors, bool kPacked>
HWY_INLINE void MultiplyTile(const BlockProduct& product, const float* left, float* const* rows,
                             int64_t column) {
  const Floats floats;
  Vector sums[kRows][kVectors];
#pragma unroll
  for (int i = 0; i < kRows * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] = hn::Zero(floats);
    hwy::Prefetch(rows[i / kVectors] + column + i % kVectors * (kPanel - 1));
  }
  const float* factors[kRows];
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    factors[i] = left + i * (kPacked ? 1 : product.left_stride);
    // Or the compiler derives each address from the one before, in a chain that stalls the loop.
    if (!kPacked) asm("" : "+r"(factors[i]));
  }
  const float* panel = product.panels + column * product.depth;
#pragma unroll 4
  for (int64_t k = 0; k < product.depth; ++k, panel += kPanel) {
#pragma unroll
    for (int i = 0; i < kRows * kVectors; ++i) {
      Vector& sum = sums[i / kVectors][i % kVectors];
      sum = hn::MulAdd(hn::Set(floats, factors[i / kVectors][k * (kPacked ? kTileRows : 1)]),
                       hn::Load(floats, panel + i % kVectors * kLanes), sum);
    }
  }
  const bool adds = product.adds;
  const float* const bias = product.bias;
  const int64_t columns = product.columns;
  const auto finish = [&](const auto& load, const auto& store) HWY_ATTR
      __attribute__((always_inline)) {
#pragma unroll
        for (int i = 0; i < kRows * kVectors; ++i) {
          const int64_t at = column + i % kVectors * kLanes;
          const float* const start = adds ? rows[i / kVectors] : bias;
          const Vector sum = sums[i / kVectors][i % kVectors];
          store(start != nullptr ? sum + load(start, at) : sum, rows[i / kVectors], at);
        }
      };
  if (HWY_LIKELY(column + kVectors * kLanes <= columns)) {
    finish([&](const float* row, int64_t at) HWY_ATTR { return hn::LoadU(floats, row + at); },
           [&](Vector sum, float* row, int64_t at) HWY_ATTR { hn::StoreU(sum, floats, row + at); });
  } else {
    finish([&](const float* row, int64_t at)
               HWY_ATTR { return hn::LoadN(floats, row + at, columns - at); },
           [&](Vector sum, float* row, int64_t at)
               HWY_ATTR { hn::StoreN(sum, floats, row + at, columns - at); });
  }
}

// Computes at most kRows rows from `row` on.
template <int kRows, bool kPacked>
HWY_NOINLINE void MultiplyStrip(const BlockProduct& product, int64_t row) {
  if constexpr (kRows > 1) {
    if (row + kRows > product.rows) return MultiplyStrip<kRows - 1, kPacked>(product, row);
  }
  float* rows[kRows];
  for (int i = 0; i < kRows; ++i) {
    rows[i] = product.out + (product.row_offsets != nullptr ? product.row_offsets[row + i]
                                                            : (row + i) * product.stride);
  }
  const float* const left = product.left + row * (kPacked ? product.depth : product.left_stride);
  int64_t column = 0;
  // Each tile fetches its share of the next strip's cache lines.
  constexpr int64_t kLine = 16;
  const int64_t ahead = kPacked ? 0 : product.depth * kPanel / product.columns + 1;
  for (int64_t fetched = 0, due = ahead; column + kLanes < product.columns;
       column += kPanel, due += ahead) {
    for (; fetched < std::min(due, product.depth); fetched += kLine) {
      for (int i = 0; i < kRows; ++i)
        __builtin_prefetch(left + (kRows + i) * product.left_stride + fetched, 0, 2);
    }
    MultiplyTile<kRows, 2, kPacked>(product, left, rows, column);
  }
  if (column < product.columns) MultiplyTile<kRows, 1, kPacked>(product, left, rows, column);
}

void MultiplyBlock(const BlockProduct& product) {
  auto* const multiply =
      product.left_is_packed ? MultiplyStrip<kTileRows, true> : MultiplyStrip<kTileRows, false>;
  for (int64_t row = 0; row < product.rows; row += kTileRows) multiply(product, row);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(PanelWidth);
HWY_EXPORT(GatherPatches);
HWY_EXPORT(PackPanels);
HWY_EXPORT(PackStrips);
HWY_EXPORT(MultiplyBlock);

int64_t PanelWidth() { return HWY_DYNAMIC_DISPATCH(PanelWidth)(); }

void GatherPatches(const Patches& patches, Range rows, Range columns, float* out, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(GatherPatches)(patches, rows, columns, out, stride);
}

void PackPanels(const Matrix& block, int64_t depth, float* panels) {
  HWY_DYNAMIC_DISPATCH(PackPanels)(block, depth, panels);
}

void PackStrips(const Matrix& block, int64_t depth, float* strips) {
  HWY_DYNAMIC_DISPATCH(PackStrips)(block, depth, strips);
}

void MultiplyBlock(const BlockProduct& product) { HWY_DYNAMIC_DISPATCH(MultiplyBlock)(product); }

}  // namespace lockstep
#endif  // HWY_ONCE
