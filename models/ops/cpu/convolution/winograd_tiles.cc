#include "models/ops/cpu/convolution/winograd_tiles.h"

#include <algorithm>
#include <new>

#include "models/ops/cpu/parallel.h"

namespace lockstep::winograd {

// Each plane takes an odd number of cache lines, so that the planes use different cache sets.
Planes::Planes(int64_t rows, int64_t columns)
    : columns_(columns),
      size_((rows * columns / kWinogradChannels | 1) * kWinogradChannels),
      values_(hwy::AllocateAligned<float>(kPlanes * size_)) {
  if (!values_) throw std::bad_alloc();
}

std::array<float*, kPlanes> Planes::Row(int64_t row) const {
  std::array<float*, kPlanes> pointers;
  for (int plane = 0; plane < kPlanes; ++plane) pointers[plane] = data(plane) + row * columns_;
  return pointers;
}

Tiles::Tiles(const ConvolutionShape& shape, int64_t most_in_a_run)
    : shape_(shape),
      down_(hwy::DivCeil(shape.height, kTileSide)),
      across_(hwy::DivCeil(shape.width, kTileSide)),
      count_(shape.batch * down_ * across_),
      longest_run_(count_ == 0 ? 1 : hwy::DivCeil(count_, hwy::DivCeil(count_, most_in_a_run))),
      zeros_(std::max(shape.in, shape.out)) {}

Tiles::Run Tiles::At(int64_t run) const {
  return {run * longest_run_, std::min(longest_run_, count_ - run * longest_run_)};
}

Tiles::Corner Tiles::CornerOf(int64_t tile) const {
  const int64_t line = tile / across_;
  return {line / down_, line % down_ * kTileSide, tile % across_ * kTileSide};
}

Prefetcher Tiles::Ahead(const float* images, int64_t channels, Run run, int64_t margin) const {
  const auto start = [&](int64_t line) {
    const auto [image, top, left] = CornerOf(line * across_);
    const int64_t row =
        std::min(image * shape_.height + top + margin, shape_.batch * shape_.height);
    return images + row * shape_.width * channels;
  };
  return {start(run.first / across_), start(hwy::DivCeil(run.first + run.count, across_))};
}

template <int kMargin, typename Float>
std::array<Float*, kPlanes> Tiles::Pixels(Float* images, int64_t channels, int64_t tile,
                                          Float* outside) const {
  constexpr int kSide = kTileSide + 2 * kMargin;
  const auto [image, top, left] = CornerOf(tile);
  Float* const corner = images + ((image * shape_.height + top) * shape_.width + left) * channels;
  std::array<Float*, kPlanes> pixels;
#pragma unroll
  for (int i = 0; i < kSide * kSide; ++i)
    pixels[i] = corner + ((i / kSide - kMargin) * shape_.width + i % kSide - kMargin) * channels;
#pragma unroll
  for (int line = 0; line < kSide; ++line) {
    const int64_t y = top + line - kMargin, x = left + line - kMargin;
    for (int i = 0; i < kSide && (y < 0 || y >= shape_.height); ++i)
      pixels[line * kSide + i] = outside;
    for (int i = 0; i < kSide && (x < 0 || x >= shape_.width); ++i)
      pixels[i * kSide + line] = outside;
  }
  return pixels;
}

void Tiles::Read(WinogradMap map, const float* images, int64_t channels, Run run,
                 const Planes& factors) const {
  ParallelFor(run.count, [&](int64_t i) {
    const auto pixels = map == WinogradMap::kInput
                            ? Pixels<1>(images, channels, run.first + i, zeros_.data())
                            : Pixels<0>(images, channels, run.first + i, zeros_.data());
    ApplyWinogradMap(map, pixels.data(), factors.Row(i).data(), factors.columns());
  });
}

void Tiles::Write(const Planes& products, Run run, float* images, int64_t channels) const {
  ParallelFor(run.count, [&](int64_t i) {
    std::array<float, kBlock> discarded;
    ApplyWinogradMap(WinogradMap::kOutput, products.Row(i).data(),
                     Pixels<0>(images, channels, run.first + i, discarded.data()).data(),
                     products.columns());
  });
}

}  // namespace lockstep::winograd
