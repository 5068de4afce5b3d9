#include "trainers/data/image/bitmap/image_memory.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>

namespace lockstep {
namespace {

// The buffers are never touched, so they take no memory.
TEST(ImageMemoryTest, LargeDecodesShareTheBudgetAndNoneWaitsForEver) {
  std::atomic<int> inside = 0;
  std::atomic<bool> overlapped = false;
  const auto decode = [&](size_t bytes) {
    for (int round = 0; round < 50; ++round) {
      const DecodeScope scope;
      void* const first = AllocatePixels(bytes);
      overlapped = overlapped || ++inside > 1;
      FreePixels(AllocatePixels(kLargeImageBytes), kLargeImageBytes);
      std::this_thread::yield();
      EXPECT_TRUE(scope.met_large_image());
      --inside;
      FreePixels(first, bytes);
    }
  };
  {
    const size_t half = LargeImageBudget() / 2;
    const std::jthread a(decode, half + 1), b(decode, half + 1), c(decode, 2 * half + 1);
  }
  EXPECT_FALSE(overlapped);
}

TEST(ImageMemoryTest, OrdinaryImagesClaimNothing) {
  const DecodeScope scope;
  const PixelBytes photo(4000 * 3000 * 4, 1);
  EXPECT_FALSE(scope.met_large_image());
}

}  // namespace
}  // namespace lockstep
