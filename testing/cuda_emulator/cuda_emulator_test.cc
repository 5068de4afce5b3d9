// Plants each kind of fault in a small kernel. This test is built with ASan and UBSan.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>
#include <vector>

#include "models/ops/cuda/device.h"

namespace lockstep::gpu {
namespace {

constexpr int kThreads = 64;

enum class Fault { kNone, kNoBarrier, kNoSecondBarrier, kEarlyReturn, kNoTailCheck, kMisaligned };

// Twice over, each thread replaces its value with the sum of its warp's, and passes that on to the
// other warp.
void SumsKernel(Fault fault, const float* values, int count, float* sums) {
  LOCKSTEP_SHARED SharedArray<float, kThreads> shared;
  const int index = BlockIndex() * kThreads + ThreadIndex();
  float value = index < count || fault == Fault::kNoTailCheck ? values[index] : 0;
  if (fault == Fault::kMisaligned) value = Load<float, 4>(values, 1)[0];
  for (int round = 0; round < 2; ++round) {
    for (int mask = 1; mask < kWarpSize; mask *= 2) value += ShuffleXor(value, mask);
    if (fault == Fault::kEarlyReturn && index >= count) return;
    shared.Set(ThreadIndex(), value);
    if (fault != Fault::kNoBarrier) SyncThreads();
    value = shared.Get(ThreadIndex() ^ kWarpSize);
    if (fault != Fault::kNoSecondBarrier) SyncThreads();
  }
  if (index < count) sums[index] = value;
}

std::vector<float> Sums(Fault fault) {
  const std::vector<float> ones(100, 1);
  std::vector<float> sums(100);
  Launch(SumsKernel, 2, kThreads, nullptr, fault, ones.data(), 100, sums.data());
  return sums;
}

TEST(CudaEmulatorTest, RunsShufflesAndBarriers) {
  std::vector<float> expected(96, 32 * 32);
  expected.resize(100, 4 * 32);
  EXPECT_EQ(Sums(Fault::kNone), expected);
}

TEST(CudaEmulatorTest, ShufflesBlocksAndThreadsAtEveryLaunch) {
  const auto order = [] {
    std::vector<int> seen;
    emulator::RunGrid(8, 32, [&] { seen.push_back(BlockIndex() * 32 + ThreadIndex()); });
    return seen;
  };
  std::vector<int> all(256);
  std::iota(all.begin(), all.end(), 0);
  const std::vector<int> first = order();
  const std::vector<int> second = order();
  EXPECT_TRUE(std::ranges::is_permutation(first, all));
  EXPECT_FALSE(std::ranges::is_sorted(first, {}, [](int index) { return index / 32; }));
  EXPECT_FALSE(std::is_sorted(first.begin(), first.begin() + 32));
  EXPECT_NE(first, second);
}

TEST(CudaEmulatorDeathTest, AMissingBarrierIsAFault) {
  EXPECT_DEATH(Sums(Fault::kNoBarrier), "barrier (is )?missing");
  EXPECT_DEATH(Sums(Fault::kNoSecondBarrier), "overwrites shared memory.*a barrier is missing");
}

TEST(CudaEmulatorDeathTest, ASkippedBarrierOrShuffleIsAFault) {
  EXPECT_DEATH(Sums(Fault::kEarlyReturn), "skip a barrier");
  EXPECT_DEATH(emulator::RunGrid(1, 32, [] { ThreadIndex() > 0 ? ShuffleXor(0, 1) : 0; }),
               "skip a shuffle");
}

TEST(CudaEmulatorDeathTest, AnOverrunAtTheTailIsAFault) {
  EXPECT_DEATH(Sums(Fault::kNoTailCheck), "heap-buffer-overflow");
}

TEST(CudaEmulatorDeathTest, AMisalignedVectorIsAFault) {
  EXPECT_DEATH(Sums(Fault::kMisaligned), "misaligned address");
}

}  // namespace
}  // namespace lockstep::gpu
