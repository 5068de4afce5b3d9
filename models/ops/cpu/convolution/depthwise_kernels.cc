#include "models/ops/cpu/convolution/depthwise_kernels.h"

#include <algorithm>
#include <array>

#include "models/ops/cpu/scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/convolution/depthwise_kernels.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/vectors-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

constexpr int64_t kLanes = hn::MaxLanes(Floats());

// So many neighbouring outputs are summed in registers. It divides the usual widths of the maps.
constexpr int64_t kTile = 7;

// The part of the input that a band reads, as vectors, with room for tiles that overhang.
struct Window {
  Window(const DepthwiseBand& band, Scratch& scratch)
      : rows((band.rows - 1) * band.stride + band.kernel),
        columns((hwy::RoundUpTo(band.columns, kTile) - 1) * band.stride + band.kernel),
        data(scratch.Floats(rows * columns * kLanes)) {
    std::fill_n(data, rows * columns * kLanes, 0.F);
  }

  float* At(int64_t row, int64_t column) const { return data + (row * columns + column) * kLanes; }

  // Writes the same places for any channels, so the zeros stay.
  template <typename Count>
  HWY_INLINE void Fill(const DepthwiseBand band, int64_t channel, Count count) const {
    const int64_t border = band.kernel / 2, top = band.first_row * band.stride - border;
    const int64_t width = std::min(band.width, hwy::DivCeil(columns - border, band.spread));
    for (int64_t y = hwy::DivCeil(std::max<int64_t>(0, top), band.spread);
         y < band.height && y * band.spread < top + rows; ++y) {
      float* const to = At(y * band.spread - top, border);
      const Activations from = band.input + (y * band.width * band.channels + channel);
      for (int64_t x = 0; x < width; ++x)
        hn::Store(Read(from, x * band.channels, count), Floats(), to + x * band.spread * kLanes);
    }
  }

  int64_t rows, columns;
  float* data;
};

template <int kKernel, int kStride>
void ConvolveBandOf(DepthwiseBand band, const float* filters, const float* bias) {
  Scratch scratch;
  const Window window(band, scratch);
  ForEachVector(band.channels, [&](int64_t channel, auto count) HWY_ATTR {
    window.Fill(band, channel, count);
    const auto start = bias != nullptr ? Read(bias + channel, count) : All(0);
    for (int64_t y = 0; y < band.rows; ++y) {
      const Activations out =
          band.output + ((band.first_row + y) * band.columns * band.channels + channel);
      for (int64_t x = 0; x < band.columns; x += kTile) {
        hn::Vec<Floats> sums[kTile];
        for (auto& sum : sums) sum = start;
        for (int down = 0; down < kKernel; ++down) {
          const float* const pixels = window.At(y * kStride + down, x * kStride);
          HWY_UNROLL(kKernel)
          for (int across = 0; across < kKernel; ++across) {
            const auto tap =
                Read(filters + (down * kKernel + across) * band.channels + channel, count);
            for (int i = 0; i < kTile; ++i)
              sums[i] = hn::MulAdd(
                  tap, hn::Load(Floats(), pixels + (i * kStride + across) * kLanes), sums[i]);
          }
        }
        HWY_UNROLL(kTile)
        for (int i = 0; i < kTile; ++i) {
          if (x + i < band.columns) Write(sums[i], out, (x + i) * band.channels, count);
        }
      }
    }
  });
}

template <int kKernel, int kStride>
void FilterGradientOfBandOf(DepthwiseBand band, float* d_filters) {
  constexpr int kRowsAtOnce = kKernel == 3 ? 3 : 1;  // Fewer sums would wait for each other.
  Scratch scratch;
  const Window window(band, scratch);
  float* const dy = scratch.Floats(band.rows * band.columns * kLanes);
  ForEachVector(band.channels, [&](int64_t channel, auto count) HWY_ATTR {
    window.Fill(band, channel, count);
    const Activations given =
        band.output + (band.first_row * band.columns * band.channels + channel);
    for (int64_t i = 0; i < band.rows * band.columns; ++i)
      hn::Store(Read(given, i * band.channels, count), Floats(), dy + i * kLanes);

    for (int down = 0; down < kKernel; down += kRowsAtOnce) {
      hn::Vec<Floats> sums[kRowsAtOnce * kKernel];
      for (auto& sum : sums) sum = All(0);
      for (int64_t y = 0; y < band.rows; ++y) {
        for (int64_t x = 0; x < band.columns; ++x) {
          const auto g = hn::Load(Floats(), dy + (y * band.columns + x) * kLanes);
          HWY_UNROLL(kRowsAtOnce * kKernel)
          for (int tap = 0; tap < kRowsAtOnce * kKernel; ++tap) {
            const float* const pixel =
                window.At(y * kStride + down + tap / kKernel, x * kStride + tap % kKernel);
            sums[tap] = hn::MulAdd(g, hn::Load(Floats(), pixel), sums[tap]);
          }
        }
      }
      for (int tap = 0; tap < kRowsAtOnce * kKernel; ++tap)
        Write(sums[tap], d_filters + (down * kKernel + tap) * band.channels + channel, count);
    }
  });
}

void ConvolveBand(DepthwiseBand band, const float* filters, const float* bias) {
  constexpr std::array kByShape = {ConvolveBandOf<3, 1>, ConvolveBandOf<3, 2>, ConvolveBandOf<5, 1>,
                                   ConvolveBandOf<5, 2>, ConvolveBandOf<7, 1>};
  kByShape.at(band.kernel - 3 + band.stride - 1)(band, filters, bias);
}

void FilterGradientOfBand(DepthwiseBand band, float* d_filters) {
  constexpr std::array kByShape = {FilterGradientOfBandOf<3, 1>, FilterGradientOfBandOf<3, 2>,
                                   FilterGradientOfBandOf<5, 1>, FilterGradientOfBandOf<5, 2>,
                                   FilterGradientOfBandOf<7, 1>};
  kByShape.at(band.kernel - 3 + band.stride - 1)(band, d_filters);
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(ConvolveBand);
HWY_EXPORT(FilterGradientOfBand);

void ConvolveBand(DepthwiseBand band, const float* filters, const float* bias) {
  HWY_DYNAMIC_DISPATCH(ConvolveBand)(band, filters, bias);
}

void FilterGradientOfBand(DepthwiseBand band, float* d_filters) {
  HWY_DYNAMIC_DISPATCH(FilterGradientOfBand)(band, d_filters);
}

}  // namespace lockstep
#endif  // HWY_ONCE
