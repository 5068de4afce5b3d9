#include "models/layers/winograd.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <new>
#include <vector>

#include "models/layers/gemm.h"
#include "models/layers/parallel.h"
#include "models/layers/winograd_kernels.h"

namespace lockstep {
namespace {

constexpr int kTileSide = 4;
constexpr int kPlanes = 36;
// Tiles and output channels are taken this many at a time, so that the factors stay in the cache.
constexpr int64_t kMostTiles = 128;
constexpr int64_t kBlock = 64;

using Pointers = std::array<float*, kPlanes>;

// A matrix for each of a tile's 36 products.
class Planes {
 public:
  // The spare lines keep the planes out of each other's cache sets.
  Planes(int64_t rows, int64_t columns)
      : columns_(columns),
        size_((rows * columns / kWinogradChannels | 1) * kWinogradChannels),
        values_(hwy::AllocateAligned<float>(kPlanes * size_)) {
    if (!values_) throw std::bad_alloc();
  }

  float* data(int64_t plane) const { return values_.get() + plane * size_; }
  Matrix Top(int64_t plane, int64_t rows) const { return {data(plane), rows, columns_}; }

  Pointers Row(int64_t row) const {
    Pointers pointers;
    for (int plane = 0; plane < kPlanes; ++plane) pointers[plane] = data(plane) + row * columns_;
    return pointers;
  }

 private:
  int64_t columns_;
  int64_t size_;
  hwy::AlignedFreeUniquePtr<float[]> values_;
};

// Cuts a batch of images into 4x4 tiles, and the tiles into runs of even length.
class Tiles {
 public:
  explicit Tiles(const ConvolutionShape& shape)
      : shape_(shape),
        down_(hwy::DivCeil(shape.height, kTileSide)),
        across_(hwy::DivCeil(shape.width, kTileSide)),
        count_(shape.batch * down_ * across_),
        zeros_(std::max(shape.in, shape.out)) {}

  int64_t longest_run() const {
    return hwy::DivCeil(count_, std::max<int64_t>(1, hwy::DivCeil(count_, kMostTiles)));
  }

  void ForEachRun(const std::function<void(int64_t first, int64_t count)>& work) const {
    for (int64_t first = 0; first < count_; first += longest_run())
      work(first, std::min(longest_run(), count_ - first));
  }

  // Fills `count` rows of `factors` from the tiles of `images` that start at `first`.
  void Read(WinogradMap map, const float* images, int64_t channels, int64_t first, int64_t count,
            const Planes& factors, int64_t taken) const {
    const int margin = map == WinogradMap::kInput ? 1 : 0;
    ParallelFor(count, [&](int64_t i) {
      ApplyWinogradMap(map, Pixels(images, channels, first + i, margin, zeros_.data()).data(),
                       factors.Row(i).data(), taken);
    });
  }

  // Writes kBlock channels of those tiles.
  void Write(const Planes& products, int64_t first, int64_t count, float* images,
             int64_t channels) const {
    ParallelFor(count, [&](int64_t i) {
      std::array<float, kBlock> discarded;
      ApplyWinogradMap(WinogradMap::kOutput, products.Row(i).data(),
                       Pixels(images, channels, first + i, 0, discarded.data()).data(), kBlock);
    });
  }

 private:
  template <typename Float>
  std::array<Float*, kPlanes> Pixels(Float* images, int64_t channels, int64_t tile, int margin,
                                     Float* outside) const {
    const int64_t image = tile / across_ / down_;
    const int64_t top = tile / across_ % down_ * kTileSide;
    const int64_t left = tile % across_ * kTileSide;
    std::array<Float*, kPlanes> pixels;
    auto pixel = pixels.begin();
    for (int64_t y = top - margin; y < top + kTileSide + margin; ++y) {
      for (int64_t x = left - margin; x < left + kTileSide + margin; ++x) {
        const bool inside = y >= 0 && y < shape_.height && x >= 0 && x < shape_.width;
        *pixel++ =
            inside ? images + ((image * shape_.height + y) * shape_.width + x) * channels : outside;
      }
    }
    return pixels;
  }

  ConvolutionShape shape_;
  int64_t down_;
  int64_t across_;
  int64_t count_;
  std::vector<float> zeros_;
};

template <typename Float>
std::array<Float*, 9> Taps(Float* weight, int64_t in, int64_t filter) {
  std::array<Float*, 9> taps;
  for (int tap = 0; tap < 9; ++tap) taps[tap] = weight + (filter * 9 + tap) * in;
  return taps;
}

// Backward, it is the convolution with each filter turned round, and inputs and outputs swapped.
void Convolve(const ConvolutionShape& shape, bool backward, const float* from, const float* weight,
              float* to) {
  const int64_t summed = backward ? shape.out : shape.in;
  const int64_t made = backward ? shape.in : shape.out;
  const int64_t filters = backward ? summed : kBlock;
  const int64_t depth = backward ? kBlock : summed;
  const Tiles tiles(shape);
  const Planes inputs(tiles.longest_run(), summed);
  const Planes weights(filters, depth);
  const Planes products(tiles.longest_run(), kBlock);
  tiles.ForEachRun([&](int64_t first, int64_t count) {
    tiles.Read(WinogradMap::kInput, from, summed, first, count, inputs, summed);
    for (int64_t block = 0; block < made; block += kBlock) {
      if (first == 0 || made > kBlock) {
        ParallelFor(filters, [&](int64_t i) {
          auto taps =
              backward ? Taps(weight + block, shape.in, i) : Taps(weight, shape.in, block + i);
          if (backward) std::ranges::reverse(taps);
          ApplyWinogradMap(WinogradMap::kWeight, taps.data(), weights.Row(i).data(), depth);
        });
      }
      ParallelFor(kPlanes, [&](int64_t plane) {
        const Matrix factors = weights.Top(plane, filters);
        Gemm(inputs.Top(plane, count), backward ? factors : factors.t(), 0, products.data(plane),
             kBlock);
      });
      tiles.Write(products, first, count, to + block, made);
    }
  });
}

}  // namespace

bool SuitsWinograd(const ConvolutionShape& shape) {
  return shape.kernel == 3 && shape.stride == 1 && shape.groups == 1 && shape.in % kBlock == 0 &&
         shape.out % kBlock == 0 && std::min(shape.height, shape.width) >= kTileSide;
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
  const Tiles tiles(shape);
  const Planes inputs(tiles.longest_run(), shape.in);
  const Planes upstream(tiles.longest_run(), kBlock);
  const Planes products(kBlock, shape.in);
  std::fill_n(d_weight, shape.out * 9 * shape.in, 0.0F);
  tiles.ForEachRun([&](int64_t first, int64_t count) {
    tiles.Read(WinogradMap::kInput, x, shape.in, first, count, inputs, shape.in);
    for (int64_t block = 0; block < shape.out; block += kBlock) {
      tiles.Read(WinogradMap::kOutputGradient, dy + block, shape.out, first, count, upstream,
                 kBlock);
      ParallelFor(kPlanes, [&](int64_t plane) {
        Gemm(upstream.Top(plane, count).t(), inputs.Top(plane, count), 0, products.data(plane),
             shape.in);
      });
      ParallelFor(kBlock, [&](int64_t i) {
        ApplyWinogradMap(WinogradMap::kWeightGradient, products.Row(i).data(),
                         Taps(d_weight, shape.in, block + i).data(), shape.in);
      });
    }
  });
}

}  // namespace lockstep
