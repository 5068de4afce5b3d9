#include "models/ops/cpu/convolution/winograd_narrow.h"

#include <algorithm>
#include <vector>

#include "distributed/base/share.h"
#include "models/ops/cpu/convolution/winograd_tiles.h"
#include "models/ops/cpu/parallel.h"

namespace lockstep::winograd {
namespace {

constexpr int64_t kMostTiles = 32;

// The partition depends only on the number of runs, so that no sum depends on the thread count.
int64_t PartsOf(const Tiles& tiles) { return std::clamp<int64_t>(tiles.runs() / 4, 1, 32); }

// The result has a row for each channel that is summed over. `backward` flips each filter.
Planes WeightFactors(const ConvolutionShape& shape, bool backward, const float* weight) {
  const int64_t summed = backward ? shape.out : shape.in;
  const int64_t made = backward ? shape.in : shape.out;
  std::vector<float> filters(summed * 9 * made);
  for (int64_t out = 0; out < shape.out; ++out) {
    for (int64_t tap = 0; tap < 9; ++tap) {
      for (int64_t in = 0; in < shape.in; ++in)
        filters[backward ? (out * 9 + 8 - tap) * made + in : (in * 9 + tap) * made + out] =
            *weight++;
    }
  }
  Planes factors(summed, made);
  for (int64_t i = 0; i < summed; ++i)
    ApplyWinogradMap(WinogradMap::kWeight, Taps(filters.data(), made, i).data(),
                     factors.Row(i).data(), made);
  return factors;
}

}  // namespace

bool IsNarrow(const ConvolutionShape& shape) {
  return std::max(shape.in, shape.out) < kBlock && shape.in % kWinogradChannels == 0 &&
         shape.out % kWinogradChannels == 0;
}

void ConvolveNarrow(const ConvolutionShape& shape, bool backward, const float* from,
                    const float* weight, float* to) {
  const Planes weights = WeightFactors(shape, backward, weight);
  const int64_t summed = backward ? shape.out : shape.in;
  const Tiles tiles(shape, kMostTiles);
  ParallelFor(PartsOf(tiles), [&](int64_t part) {
    const Planes inputs(kMostTiles, summed);
    const Planes products(kMostTiles, weights.columns());
    const Share mine = ShareOf(tiles.runs(), part, PartsOf(tiles));
    for (int64_t number = mine.begin; number < mine.end; ++number) {
      const Tiles::Run run = tiles.At(number);
      tiles.Read(WinogradMap::kInput, from, summed, run, inputs);
      Prefetcher reads = tiles.Ahead(from, summed, tiles.At(number + 1), /*margin=*/1);
      Prefetcher writes = tiles.Ahead(to, weights.columns(), run);
      for (int plane = 0; plane < kPlanes; ++plane) {
        reads.Step();
        writes.Step();
        MultiplySmall(inputs.Top(plane, run.count), weights.Top(plane, summed), /*add=*/false,
                      products.data(plane));
      }
      tiles.Write(products, run, to, weights.columns());
    }
  });
}

void NarrowWeightGradient(const ConvolutionShape& shape, const float* dy, const float* x,
                          float* d_weight) {
  const Tiles tiles(shape, kMostTiles);
  const int64_t size = shape.out * 9 * shape.in;
  std::vector<std::vector<float>> sums(PartsOf(tiles), std::vector<float>(size));
  ParallelFor(PartsOf(tiles), [&](int64_t part) {
    const Share mine = ShareOf(tiles.runs(), part, PartsOf(tiles));
    if (mine.size() == 0) return;
    const Planes inputs(kMostTiles, shape.in);
    const Planes upstream(kMostTiles, shape.out);
    const Planes products(shape.out, shape.in);
    for (int64_t number = mine.begin; number < mine.end; ++number) {
      const Tiles::Run run = tiles.At(number);
      tiles.Read(WinogradMap::kInput, x, shape.in, run, inputs);
      tiles.Read(WinogradMap::kOutputGradient, dy, shape.out, run, upstream);
      Prefetcher next_x = tiles.Ahead(x, shape.in, tiles.At(number + 1), /*margin=*/1);
      Prefetcher next_dy = tiles.Ahead(dy, shape.out, tiles.At(number + 1));
      for (int plane = 0; plane < kPlanes; ++plane) {
        next_x.Step();
        next_dy.Step();
        MultiplySmall(upstream.Top(plane, run.count).t(), inputs.Top(plane, run.count),
                      /*add=*/number > mine.begin, products.data(plane));
      }
    }
    for (int64_t i = 0; i < shape.out; ++i)
      ApplyWinogradMap(WinogradMap::kWeightGradient, products.Row(i).data(),
                       Taps(sums[part].data(), shape.in, i).data(), shape.in);
  });
  std::fill_n(d_weight, size, 0.0F);
  for (const std::vector<float>& sum : sums) {
    for (int64_t i = 0; i < size; ++i) d_weight[i] += sum[i];
  }
}

}  // namespace lockstep::winograd
