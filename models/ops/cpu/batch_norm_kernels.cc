#include "models/ops/cpu/batch_norm_kernels.h"

#include <hwy/cache_control.h>

#include <initializer_list>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/batch_norm_kernels.cc"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Sums stay in registers for this many rows.
constexpr int64_t kTileRows = 16;

template <typename Tag>
HWY_INLINE auto LoadGradient(Tag floats, Upstream upstream, int64_t i) {
  const auto dy = hn::LoadU(floats, upstream.dy + i);
  if (upstream.mask == nullptr) return dy;
  return hn::IfThenZeroElse(
      hn::LoadMaskBits(floats, upstream.mask + static_cast<size_t>(i) / kElementsPerMaskByte), dy);
}

// Each tile is summed in float32, and the tiles in float64. With no upstream gradient, g is d.
void AddGradientMoments(RowsShape shape, Upstream upstream, const float* x, const float* centre,
                        double* sums) {
  const hn::CappedTag<float, kKernelChannels> floats;
  const hn::Repartition<double, decltype(floats)> doubles;
  const auto add = [&](auto values, double* totals) HWY_ATTR {
    double* const upper = totals + hn::Lanes(doubles);
    hn::StoreU(hn::PromoteLowerTo(doubles, values) + hn::LoadU(doubles, totals), doubles, totals);
    hn::StoreU(hn::PromoteUpperTo(doubles, values) + hn::LoadU(doubles, upper), doubles, upper);
  };
  const auto [rows, channels] = shape;
  for (int64_t tile = 0; tile < rows; tile += kTileRows) {
    const int64_t end = HWY_MIN(rows, tile + kTileRows) * channels;
    for (int64_t channel = 0; channel < channels; channel += hn::Lanes(floats)) {
      auto first = hn::Zero(floats);
      auto second = hn::Zero(floats);
      for (int64_t i = tile * channels + channel; i < end; i += channels) {
        const auto d = hn::LoadU(floats, x + i) - hn::LoadU(floats, centre + channel);
        const auto g = upstream.dy != nullptr ? LoadGradient(floats, upstream, i) : d;
        first += g;
        second = hn::MulAdd(g, d, second);
        // A tile is not read in address order, which defeats the hardware prefetcher.
        for (const float* stream : {x, upstream.dy}) {
          if (stream != nullptr) hwy::Prefetch(stream + i + kTileRows * channels);
        }
      }
      add(first, sums + channel);
      add(second, sums + channels + channel);
    }
  }
}

void Normalize(RowsShape shape, const float* x, const float* coefficients, const float* residual,
               bool relu, float* y, uint8_t* mask) {
  const hn::CappedTag<float, kKernelChannels> floats;
  const auto [rows, channels] = shape;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t channel = 0; channel < channels; channel += hn::Lanes(floats)) {
      const int64_t i = row * channels + channel;
      auto value = hn::MulAdd(hn::LoadU(floats, x + i), hn::LoadU(floats, coefficients + channel),
                              hn::LoadU(floats, coefficients + channels + channel));
      if (residual != nullptr) value += hn::LoadU(floats, residual + i);
      if (relu) {
        const auto cut = value <= hn::Zero(floats);  // Max would swallow a NaN.
        value = hn::IfThenZeroElse(cut, value);
        if (mask != nullptr)
          hn::StoreMaskBits(floats, cut, mask + static_cast<size_t>(i) / kElementsPerMaskByte);
      }
      hn::StoreU(value, floats, y + i);
    }
  }
}

void NormalizeBackward(RowsShape shape, Upstream upstream, const float* x,
                       const float* coefficients, float* dx, float* d_residual) {
  const hn::CappedTag<float, kKernelChannels> floats;
  const auto [rows, channels] = shape;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t channel = 0; channel < channels; channel += hn::Lanes(floats)) {
      const int64_t i = row * channels + channel;
      const float* c = coefficients + channel;
      const auto g = LoadGradient(floats, upstream, i);
      const auto centred = hn::LoadU(floats, x + i) - hn::LoadU(floats, c + channels);
      const auto rest = hn::MulAdd(centred, hn::LoadU(floats, c + 2 * channels),
                                   hn::LoadU(floats, c + 3 * channels));
      hn::StoreU(hn::MulAdd(g, hn::LoadU(floats, c), rest), floats, dx + i);
      if (d_residual != nullptr) hn::StoreU(g, floats, d_residual + i);
    }
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(AddGradientMoments);
HWY_EXPORT(Normalize);
HWY_EXPORT(NormalizeBackward);

void AddMoments(RowsShape shape, const float* x, const float* centre, double* sums) {
  AddGradientMoments(shape, {}, x, centre, sums);
}

void AddGradientMoments(RowsShape shape, Upstream upstream, const float* x, const float* centre,
                        double* sums) {
  HWY_DYNAMIC_DISPATCH(AddGradientMoments)(shape, upstream, x, centre, sums);
}

void Normalize(RowsShape shape, const float* x, const float* coefficients, const float* residual,
               bool relu, float* y, uint8_t* mask) {
  HWY_DYNAMIC_DISPATCH(Normalize)(shape, x, coefficients, residual, relu, y, mask);
}

void NormalizeBackward(RowsShape shape, Upstream upstream, const float* x,
                       const float* coefficients, float* dx, float* d_residual) {
  HWY_DYNAMIC_DISPATCH(NormalizeBackward)(shape, upstream, x, coefficients, dx, d_residual);
}

}  // namespace lockstep
#endif  // HWY_ONCE
