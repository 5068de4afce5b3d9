// Indexing and block-wide reductions for the batch norm kernels.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_BLOCKS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_BLOCKS_H_

#include <cstdint>

#include "models/ops/cuda/batch_norm_kernels.h"
#include "models/ops/cuda/device.h"

namespace lockstep::gpu {

inline constexpr int kThreads = 256;
// Two blocks leave each thread 128 registers, enough for six to eight 16-byte loads in flight.
inline constexpr int kResidentBlocks = 2;
// Eight threads share a row of a tile, which is then one 128-byte cache line.
inline constexpr int kLanes = 8;
inline constexpr int kRowsAtOnce = kThreads / kLanes;

// This is the pairwise variance update of Chan, Golub and LeVeque. Either side may be empty.
LOCKSTEP_DEVICE Moments Merge(const Moments& a, const Moments& b) {
  const float count = a.count + b.count;
  const float share = count > 0 ? b.count / count : 0;
  const float delta = b.mean - a.mean;
  return {count, a.mean + delta * share,
          a.squared_deviations + b.squared_deviations + delta * share * delta * a.count};
}

LOCKSTEP_DEVICE GradientSums Merge(const GradientSums& a, const GradientSums& b) {
  return {a.dy + b.dy, a.dy_deviations + b.dy_deviations};
}

// One thread works on kWidth neighbouring channels, in some rows of one group.
template <int kWidth>
struct Work {
  static constexpr int kTile = kLanes * kWidth;

  LOCKSTEP_DEVICE Work(const BatchNormGrid& grid, int block)
      : grid(grid),
        tile(block % grid.tiles),
        part(block / grid.tiles % grid.parts),
        group(block / grid.tiles / grid.parts),
        lane(ThreadIndex() % kLanes),
        channel(tile * kTile + lane * kWidth),
        joined_channel(tile * kTile + ThreadIndex() % kTile) {}

  // Whether this thread ends up with the block's total for `joined_channel`.
  LOCKSTEP_DEVICE bool has_total() const {
    return ThreadIndex() < kTile && joined_channel < grid.channels;
  }

  LOCKSTEP_DEVICE int64_t Offset(int row) const {
    return (int64_t{group} * grid.rows + row) * grid.channels + channel;
  }

  // The mask is stored tile by tile, so that a warp writes 32 neighbouring bytes.
  LOCKSTEP_DEVICE int64_t MaskOffset(int row) const {
    return (int64_t{group * grid.tiles + tile} * grid.rows + row) * kLanes + lane;
  }

  // Calls use(row, fetch(row)) for each of the thread's rows, with kInFlight fetches ahead of their
  // uses. A pass that goes `last_first` starts on what its predecessor left in the L2 cache.
  template <int kInFlight, typename Fetch, typename Use>
  LOCKSTEP_DEVICE void ForEachRow(bool last_first, const Fetch& fetch, const Use& use) const {
    if (channel >= grid.channels) return;
    const int stride = grid.parts * kRowsAtOnce;
    const auto row_at = [&](int place) { return last_first ? grid.rows - 1 - place : place; };
    int place = part * kRowsAtOnce + ThreadIndex() / kLanes;
    for (; place + (kInFlight - 1) * stride < grid.rows; place += kInFlight * stride) {
      decltype(fetch(0)) fetched[kInFlight];
      LOCKSTEP_UNROLL
      for (int i = 0; i < kInFlight; ++i) fetched[i] = fetch(row_at(place + i * stride));
      LOCKSTEP_UNROLL
      for (int i = 0; i < kInFlight; ++i) use(row_at(place + i * stride), fetched[i]);
    }
    for (; place < grid.rows; place += stride) use(row_at(place), fetch(row_at(place)));
  }

  const BatchNormGrid& grid;
  int tile;
  int part;
  int group;
  int lane;
  int channel;         // This is the thread's first channel.
  int joined_channel;  // The thread works on this channel while parts are joined.
};

template <typename T, int kWidth>
struct PerChannel {
  T of[kWidth];
};

// Merges the partials of all threads, and writes them as the block's part.
template <typename Partial, int kWidth>
LOCKSTEP_DEVICE void WritePart(const Work<kWidth>& work, PerChannel<Partial, kWidth> mine,
                               Partial* parts) {
  constexpr int kTile = Work<kWidth>::kTile;
  constexpr int kWarps = kThreads / kWarpSize;
  LOCKSTEP_SHARED SharedArray<Partial, kWarps * kTile> of_warps;
  LOCKSTEP_UNROLL
  for (int mask = kLanes; mask < kWarpSize; mask *= 2) {
    const PerChannel<Partial, kWidth> other = ShuffleXor(mine, mask);
    LOCKSTEP_UNROLL
    for (int i = 0; i < kWidth; ++i) mine.of[i] = Merge(mine.of[i], other.of[i]);
  }
  if (ThreadIndex() % kWarpSize < kLanes) {
    const int first = ThreadIndex() / kWarpSize * kTile + work.lane * kWidth;
    LOCKSTEP_UNROLL
    for (int i = 0; i < kWidth; ++i) of_warps.Set(first + i, mine.of[i]);
  }
  SyncThreads();
  if (!work.has_total()) return;
  Partial total{};
  for (int warp = 0; warp < kWarps; ++warp) {
    total = Merge(total, of_warps.Get(warp * kTile + ThreadIndex()));
  }
  const int64_t row = work.group * work.grid.parts + work.part;
  parts[row * work.grid.channels + work.joined_channel] = total;
}

// Parts are joined in two steps. First each of the threads that share a channel merges a slice of
// one group's parts.
template <typename Partial, int kWidth>
LOCKSTEP_DEVICE Partial MergeSlice(const Work<kWidth>& work, Parts<Partial> parts, int group) {
  constexpr int kTile = Work<kWidth>::kTile;
  Partial slice{};
  if (work.joined_channel >= work.grid.channels) return slice;
  for (int part = ThreadIndex() / kTile; part < parts.count; part += kThreads / kTile) {
    const int64_t row = group * parts.count + part;
    slice = Merge(slice, parts.data[row * work.grid.channels + work.joined_channel]);
  }
  return slice;
}

// Then the threads that have a total merge the slices. All threads must call it, once.
template <typename Partial, int kWidth>
LOCKSTEP_DEVICE Partial JoinSlices(const Work<kWidth>& work, Partial slice) {
  constexpr int kTile = Work<kWidth>::kTile;
  LOCKSTEP_SHARED SharedArray<Partial, kThreads> slices;
  slices.Set(ThreadIndex(), slice);
  SyncThreads();
  if (!work.has_total()) return slice;
  for (int other = ThreadIndex() + kTile; other < kThreads; other += kTile) {
    slice = Merge(slice, slices.Get(other));
  }
  return slice;
}

// Takes a value from each thread that has a total, and gives every thread those of its channels.
// All threads must call it, once.
template <typename T, int kWidth>
LOCKSTEP_DEVICE PerChannel<T, kWidth> Distribute(const Work<kWidth>& work, const T& value) {
  LOCKSTEP_SHARED SharedArray<T, Work<kWidth>::kTile> values;
  if (ThreadIndex() < Work<kWidth>::kTile) values.Set(ThreadIndex(), value);
  SyncThreads();
  PerChannel<T, kWidth> mine;
  LOCKSTEP_UNROLL
  for (int i = 0; i < kWidth; ++i) mine.of[i] = values.Get(work.lane * kWidth + i);
  return mine;
}

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_BATCH_NORM_BLOCKS_H_
