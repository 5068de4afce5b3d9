#include "models/layers/batch_norm_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/layers/batch_norm_kernels.cc"
#include <hwy/foreach_target.h>  // Compiles this file once for each instruction set.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Sums stay in registers for this many rows, few enough for the prefetcher to follow them all.
constexpr int64_t kTileRows = 16;

template <typename Tag>
HWY_INLINE auto LoadGradient(Tag floats, Upstream upstream, int64_t i) {
  const auto dy = hn::LoadU(floats, upstream.dy + i);
  if (upstream.y == nullptr) return dy;
  return hn::IfThenZeroElse(hn::LoadU(floats, upstream.y + i) <= hn::Zero(floats), dy);
}

// In double precision, which makes the one-pass variance safe, and is still faster than memory.
void AddGradientMoments(RowsShape shape, Upstream upstream, const float* x, double* sums) {
  const hn::CappedTag<double, kKernelChannels> doubles;
  const hn::Rebind<float, decltype(doubles)> floats;
  const auto [rows, channels] = shape;
  for (int64_t tile = 0; tile < rows; tile += kTileRows) {
    const int64_t end = HWY_MIN(rows, tile + kTileRows) * channels;
    for (int64_t channel = 0; channel < channels; channel += hn::Lanes(doubles)) {
      auto first = hn::Zero(doubles);
      auto second = hn::Zero(doubles);
      for (int64_t i = tile * channels + channel; i < end; i += channels) {
        const auto g = hn::PromoteTo(doubles, LoadGradient(floats, upstream, i));
        first += g;
        second = hn::MulAdd(g, hn::PromoteTo(doubles, hn::LoadU(floats, x + i)), second);
      }
      double* const totals[] = {sums + channel, sums + channels + channel};
      hn::StoreU(first + hn::LoadU(doubles, totals[0]), doubles, totals[0]);
      hn::StoreU(second + hn::LoadU(doubles, totals[1]), doubles, totals[1]);
    }
  }
}

void Normalize(RowsShape shape, const float* x, const float* coefficients, const float* residual,
               bool relu, float* y) {
  const hn::CappedTag<float, kKernelChannels> floats;
  const auto [rows, channels] = shape;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t channel = 0; channel < channels; channel += hn::Lanes(floats)) {
      const int64_t i = row * channels + channel;
      auto value = hn::MulAdd(hn::LoadU(floats, x + i), hn::LoadU(floats, coefficients + channel),
                              hn::LoadU(floats, coefficients + channels + channel));
      if (residual != nullptr) value += hn::LoadU(floats, residual + i);
      // Not Max, which would swallow a NaN.
      if (relu) value = hn::IfThenZeroElse(value < hn::Zero(floats), value);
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

void AddMoments(RowsShape shape, const float* x, double* sums) {
  AddGradientMoments(shape, {x, nullptr}, x, sums);
}

void AddGradientMoments(RowsShape shape, Upstream upstream, const float* x, double* sums) {
  HWY_DYNAMIC_DISPATCH(AddGradientMoments)(shape, upstream, x, sums);
}

void Normalize(RowsShape shape, const float* x, const float* coefficients, const float* residual,
               bool relu, float* y) {
  HWY_DYNAMIC_DISPATCH(Normalize)(shape, x, coefficients, residual, relu, y);
}

void NormalizeBackward(RowsShape shape, Upstream upstream, const float* x,
                       const float* coefficients, float* dx, float* d_residual) {
  HWY_DYNAMIC_DISPATCH(NormalizeBackward)(shape, upstream, x, coefficients, dx, d_residual);
}

}  // namespace lockstep
#endif  // HWY_ONCE
