#include "models/ops/cpu/convolution/winograd.h"

#include <algorithm>

#include "models/ops/cpu/convolution/winograd_narrow.h"
#include "models/ops/cpu/convolution/winograd_tiles.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep {
namespace {

using winograd::IsNarrow;
using winograd::kBlock;
using winograd::kPlanes;
using winograd::Planes;
using winograd::Taps;
using winograd::Tiles;

// Tiles are taken this many at a time, so that the factors stay in the cache.
constexpr int64_t kMostTiles = 128;

// The backward pass is the convolution with each filter flipped, and inputs and outputs swapped.
void Convolve(const ConvolutionShape& shape, bool backward, const float* from, const float* weight,
              float* to) {
  if (IsNarrow(shape)) return winograd::ConvolveNarrow(shape, backward, from, weight, to);
  const int64_t summed = backward ? shape.out : shape.in;
  const int64_t made = backward ? shape.in : shape.out;
  const int64_t filters = backward ? summed : kBlock;
  const int64_t depth = backward ? kBlock : summed;
  const Tiles tiles(shape, kMostTiles);
  const Planes inputs(tiles.longest_run(), summed);
  const Planes weights(filters, depth);
  const Planes products(tiles.longest_run(), kBlock);
  for (int64_t number = 0; number < tiles.runs(); ++number) {
    const Tiles::Run run = tiles.At(number);
    tiles.Read(WinogradMap::kInput, from, summed, run, inputs);
    for (int64_t block = 0; block < made; block += kBlock) {
      if (number == 0 || made > kBlock) {
        ParallelFor(filters, [&](int64_t i) {
          auto taps =
              backward ? Taps(weight + block, shape.in, i) : Taps(weight, shape.in, block + i);
          if (backward) std::ranges::reverse(taps);
          ApplyWinogradMap(WinogradMap::kWeight, taps.data(), weights.Row(i).data(), depth);
        });
      }
      ParallelFor(kPlanes, [&](int64_t plane) {
        const Matrix factors = weights.Top(plane, filters);
        Gemm(inputs.Top(plane, run.count), backward ? factors : factors.t(), /*adds=*/false,
             products.data(plane), kBlock);
      });
      tiles.Write(products, run, to + block, made);
    }
  }
}

}  // namespace

bool SuitsWinograd(const ConvolutionShape& shape) {
  return shape.kernel == 3 && shape.stride == 1 && shape.groups == 1 &&
         (IsNarrow(shape) || (shape.in % kBlock == 0 && shape.out % kBlock == 0)) &&
         std::min(shape.height, shape.width) >= winograd::kTileSide;
}

void WinogradForward(const ConvolutionShape& shape, const float* x, const float* weight, float* y) {
  Convolve(shape, false, x, weight, y);
}

void WinogradInputGradient(const ConvolutionShape& shape, const float* dy, const float* weight,
                           float* dx) {
  Convolve(shape, true, dy, weight, dx);
}

void WinogradWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                            float* d_weight) {
  if (IsNarrow(shape)) return winograd::NarrowWeightGradient(shape, dy, x, d_weight);
  const Tiles tiles(shape, kMostTiles);
  const Planes inputs(tiles.longest_run(), shape.in);
  const Planes upstream(tiles.longest_run(), kBlock);
  const Planes products(kBlock, shape.in);
  std::fill_n(d_weight, shape.out * 9 * shape.in, 0.0F);
  for (int64_t number = 0; number < tiles.runs(); ++number) {
    const Tiles::Run run = tiles.At(number);
    tiles.Read(WinogradMap::kInput, x, shape.in, run, inputs);
    for (int64_t block = 0; block < shape.out; block += kBlock) {
      tiles.Read(WinogradMap::kOutputGradient, dy + block, shape.out, run, upstream);
      ParallelFor(kPlanes, [&](int64_t plane) {
        Gemm(upstream.Top(plane, run.count).t(), inputs.Top(plane, run.count), /*adds=*/false,
             products.data(plane), shape.in);
      });
      ParallelFor(kBlock, [&](int64_t i) {
        ApplyWinogradMap(WinogradMap::kWeightGradient, products.Row(i).data(),
                         Taps(d_weight, shape.in, block + i).data(), shape.in);
      });
    }
  }
}

}  // namespace lockstep
