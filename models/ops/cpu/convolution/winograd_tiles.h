// Buffers for Winograd's transformed tiles, and the mapping of images and filters onto them.

#ifndef LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_TILES_H_
#define LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_TILES_H_

#include <hwy/aligned_allocator.h>

#include <array>
#include <vector>

#include "models/ops/cpu/convolution/winograd_kernels.h"
#include "models/ops/cpu/gemm.h"

namespace lockstep::winograd {

inline constexpr int kTileSide = 4;
inline constexpr int kPlanes = 36;
// At most this many output channels are computed at a time.
inline constexpr int64_t kBlock = 64;

// Holds a matrix for each of a tile's 36 products.
class Planes {
 public:
  Planes(int64_t rows, int64_t columns);

  int64_t columns() const { return columns_; }
  float* data(int64_t plane) const { return values_.get() + plane * size_; }
  Matrix Top(int64_t plane, int64_t rows) const { return {data(plane), rows, columns_}; }
  std::array<float*, kPlanes> Row(int64_t row) const;

 private:
  int64_t columns_;
  int64_t size_;
  hwy::AlignedFreeUniquePtr<float[]> values_;
};

// Brings memory into the cache in kPlanes steps, so that it arrives while the products are
// computed.
class Prefetcher {
 public:
  Prefetcher(const float* begin, const float* end) : next_(begin), step_((end - begin) / kPlanes) {}

  void Step() {
    for (int64_t i = 0; i < step_; i += kWinogradChannels) __builtin_prefetch(next_ + i, 0, 2);
    next_ += step_;
  }

 private:
  const float* next_;
  int64_t step_;
};

// Cuts a batch of images into 4x4 tiles, and the tiles into runs of about equal length.
class Tiles {
 public:
  struct Run {
    int64_t first;
    int64_t count;
  };

  Tiles(const ConvolutionShape& shape, int64_t most_in_a_run);

  int64_t runs() const { return hwy::DivCeil(count_, longest_run_); }
  int64_t longest_run() const { return longest_run_; }
  Run At(int64_t run) const;

  // Each of the run's tiles is a row of the planes. `images` has `channels` values in a pixel, of
  // which as many are read or written as the planes have columns.
  void Read(WinogradMap map, const float* images, int64_t channels, Run run,
            const Planes& factors) const;
  void Write(const Planes& products, Run run, float* images, int64_t channels) const;

  // Fetches the rows of pixels that lie `margin` below those of the run's tiles.
  Prefetcher Ahead(const float* images, int64_t channels, Run run, int64_t margin = 0) const;

 private:
  struct Corner {
    int64_t image, top, left;
  };

  Corner CornerOf(int64_t tile) const;
  template <int kMargin, typename Float>
  std::array<Float*, kPlanes> Pixels(Float* images, int64_t channels, int64_t tile,
                                     Float* outside) const;

  ConvolutionShape shape_;
  int64_t down_;
  int64_t across_;
  int64_t count_;
  int64_t longest_run_;
  std::vector<float> zeros_;
};

// Returns pointers to the nine taps of one filter in `weight`. Each tap has `channels` values.
template <typename Float>
std::array<Float*, 9> Taps(Float* weight, int64_t channels, int64_t filter) {
  std::array<Float*, 9> taps;
  for (int tap = 0; tap < 9; ++tap) taps[tap] = weight + (filter * 9 + tap) * channels;
  return taps;
}

}  // namespace lockstep::winograd

#endif  // LOCKSTEP_MODELS_OPS_CPU_CONVOLUTION_WINOGRAD_TILES_H_
