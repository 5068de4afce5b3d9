// Loads, stores and block-wide sums for the kernels that work on the rows of a matrix.

#ifndef LOCKSTEP_MODELS_OPS_CUDA_ROW_BLOCKS_H_
#define LOCKSTEP_MODELS_OPS_CUDA_ROW_BLOCKS_H_

#include <cstdint>

#include "models/ops/cuda/device.h"

namespace lockstep::gpu {

// A thread's columns of one row. It computes in float32, whatever type is stored.
using Columns = Vector<float, kColumnsPerThread>;

// Returns `otherwise` in every column if `array` is null.
template <typename T>
LOCKSTEP_DEVICE Columns LoadColumns(const void* array, int64_t offset, float otherwise = 0) {
  Columns columns{{otherwise, otherwise, otherwise, otherwise}};
  if (array == nullptr) return columns;
  const auto stored = Load<T, kColumnsPerThread>(array, offset);
  LOCKSTEP_UNROLL
  for (int i = 0; i < kColumnsPerThread; ++i) columns.Set(i, stored[i]);
  return columns;
}

// Does nothing if `array` is null.
template <typename T>
LOCKSTEP_DEVICE void StoreColumns(void* array, int64_t offset, const Columns& columns) {
  if (array == nullptr) return;
  Vector<T, kColumnsPerThread> stored;
  LOCKSTEP_UNROLL
  for (int i = 0; i < kColumnsPerThread; ++i) stored.Set(i, columns[i]);
  Store(array, offset, stored);
}

// Returns value(i) for each column i.
template <typename Value>
LOCKSTEP_DEVICE Columns EachColumn(const Value& value) {
  return {{value(0), value(1), value(2), value(3)}};
}

LOCKSTEP_DEVICE Columns operator+(const Columns& a, const Columns& b) {
  return EachColumn([&](int i) { return a[i] + b[i]; });
}
LOCKSTEP_DEVICE Columns operator*(const Columns& a, const Columns& b) {
  return EachColumn([&](int i) { return a[i] * b[i]; });
}
LOCKSTEP_DEVICE float Total(const Columns& a) { return (a[0] + a[1]) + (a[2] + a[3]); }

struct TwoSums {
  LOCKSTEP_DEVICE TwoSums operator+(const TwoSums& other) const {
    return {first + other.first, second + other.second};
  }

  float first;
  float second;
};

// Adds up one value from each thread, in a fixed order, and gives all of them the total. The whole
// block must make each call. A kernel may have one of these for each T.
template <typename T>
class BlockSum {
 public:
  LOCKSTEP_DEVICE explicit BlockSum(int threads) : warps_(threads / kWarpSize) {}

  LOCKSTEP_DEVICE T operator()(T value) {
    LOCKSTEP_SHARED SharedArray<T, 2 * kMostWarps> of_warps;
    LOCKSTEP_UNROLL
    for (int mask = 1; mask < kWarpSize; mask *= 2) value = value + ShuffleXor(value, mask);
    // Calls take the two halves in turn, so that one barrier is enough for each.
    half_ = kMostWarps - half_;
    if (ThreadIndex() % kWarpSize == 0) of_warps.Set(half_ + ThreadIndex() / kWarpSize, value);
    SyncThreads();
    T total = of_warps.Get(half_);
    for (int warp = 1; warp < warps_; ++warp) total = total + of_warps.Get(half_ + warp);
    return total;
  }

 private:
  static constexpr int kMostWarps = 16;

  int warps_;
  int half_ = 0;
};

}  // namespace lockstep::gpu

#endif  // LOCKSTEP_MODELS_OPS_CUDA_ROW_BLOCKS_H_
