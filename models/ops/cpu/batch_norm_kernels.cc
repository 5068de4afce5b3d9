#include "models/ops/cpu/batch_norm_kernels.h"

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/ops/cpu/batch_norm_kernels.cc"
// clang-format off: foreach_target.h compiles this file for each instruction set, and comes first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "models/ops/cpu/elementwise-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace lockstep::HWY_NAMESPACE {

// Sums stay in registers for this many rows.
constexpr int64_t kTileRows = 16;

// `i` is the number of the vector's first element, and `x` is that vector of the norm's input.
template <typename Count>
HWY_INLINE auto ReadGradient(const Upstream& upstream, hn::Vec<Floats> x, int64_t i,
                             int64_t channel, int64_t channels, Count count) {
  const auto& [coefficients, activation, mask] = upstream.output;
  const auto dy = Read(upstream.dy, i, count);
  if (mask != nullptr)
    return hn::IfThenZeroElse(
        hn::LoadMaskBits(Floats(), mask + static_cast<size_t>(i) / kElementsPerMaskByte), dy);
  if (!activation) return dy;
  const auto normalized = hn::MulAdd(x, Read(coefficients + channel, count),
                                     Read(coefficients + channels + channel, count));
  return dy * Evaluate(*activation, normalized).slope;
}

template <typename Count>
HWY_INLINE void AddToTotals(hn::Vec<Floats> values, double* totals, Count /*count*/) {
  const hn::Repartition<double, Floats> doubles;
  hn::StoreU(hn::PromoteLowerTo(doubles, values) + hn::LoadU(doubles, totals), doubles, totals);
  if constexpr (std::is_integral_v<Count>) return;  // A partial vector has only its lower half.
  double* const upper = totals + hn::Lanes(doubles);
  hn::StoreU(hn::PromoteUpperTo(doubles, values) + hn::LoadU(doubles, upper), doubles, upper);
}

// Each tile is summed in float32, and the tiles in float64. With no upstream gradient, g is d.
void AddGradientMoments(RowsShape shape, Upstream upstream, Activations x, const float* centre,
                        double* sums) {
  const int64_t channels = shape.channels;
  for (int64_t tile = 0; tile < shape.rows; tile += kTileRows) {
    const int64_t end = HWY_MIN(shape.rows, tile + kTileRows) * channels;
    ForEachVector(channels, [&](int64_t channel, auto count) HWY_ATTR {
      auto first = All(0), second = All(0);
      for (int64_t i = tile * channels + channel; i < end; i += channels) {
        const auto value = Read(x, i, count), d = value - Read(centre + channel, count);
        const auto g = upstream.dy ? ReadGradient(upstream, value, i, channel, channels, count) : d;
        first += g;
        second = hn::MulAdd(g, d, second);
        // A tile is not read in address order, which defeats the hardware prefetcher.
        for (const Activations& stream : {x, upstream.dy}) {
          if (stream) hwy::Prefetch((stream + (i + kTileRows * channels)).floats());
        }
      }
      AddToTotals(first, sums + channel, count);
      AddToTotals(second, sums + channels + channel, count);
    });
  }
}

void Normalize(RowsShape shape, Activations x, NormOutput output, Activations residual,
               Activations y) {
  const auto [coefficients, activation, mask] = output;
  const int64_t channels = shape.channels;
  for (int64_t row = 0; row < shape.rows; ++row) {
    ForEachVector(channels, [&](int64_t channel, auto count) HWY_ATTR {
      const int64_t i = row * channels + channel;
      auto value = hn::MulAdd(Read(x, i, count), Read(coefficients + channel, count),
                              Read(coefficients + channels + channel, count));
      if (residual) value += Read(residual, i, count);
      if (mask != nullptr)
        hn::StoreMaskBits(Floats(), value <= All(0),
                          mask + static_cast<size_t>(i) / kElementsPerMaskByte);
      Write(activation ? Evaluate(*activation, value).value : value, y, i, count);
    });
  }
}

void NormalizeBackward(RowsShape shape, Upstream upstream, Activations x, const float* coefficients,
                       Activations dx, Activations d_residual) {
  const int64_t channels = shape.channels;
  for (int64_t row = 0; row < shape.rows; ++row) {
    ForEachVector(channels, [&](int64_t channel, auto count) HWY_ATTR {
      const int64_t i = row * channels + channel;
      const float* const c = coefficients + channel;
      const auto value = Read(x, i, count);
      const auto g = ReadGradient(upstream, value, i, channel, channels, count);
      const auto rest = hn::MulAdd(value - Read(c + channels, count), Read(c + 2 * channels, count),
                                   Read(c + 3 * channels, count));
      Write(hn::MulAdd(g, Read(c, count), rest), dx, i, count);
      if (d_residual) Write(g, d_residual, i, count);
    });
  }
}

}  // namespace lockstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep {

HWY_EXPORT(AddGradientMoments);
HWY_EXPORT(Normalize);
HWY_EXPORT(NormalizeBackward);

void AddMoments(RowsShape shape, Activations x, const float* centre, double* sums) {
  AddGradientMoments(shape, {}, x, centre, sums);
}

void AddGradientMoments(RowsShape shape, Upstream upstream, Activations x, const float* centre,
                        double* sums) {
  HWY_DYNAMIC_DISPATCH(AddGradientMoments)(shape, upstream, x, centre, sums);
}

void Normalize(RowsShape shape, Activations x, NormOutput output, Activations residual,
               Activations y) {
  HWY_DYNAMIC_DISPATCH(Normalize)(shape, x, output, residual, y);
}

void NormalizeBackward(RowsShape shape, Upstream upstream, Activations x, const float* coefficients,
                       Activations dx, Activations d_residual) {
  HWY_DYNAMIC_DISPATCH(NormalizeBackward)(shape, upstream, x, coefficients, dx, d_residual);
}

}  // namespace lockstep
#endif  // HWY_ONCE
