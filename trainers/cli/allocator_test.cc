#include "trainers/cli/allocator.h"

#include <gtest/gtest.h>
#include <torch/types.h>

namespace lockstep {
namespace {

TEST(AllocatorTest, AFreedTensorsMemoryServesTheNextOfItsSize) {
  KeepFreedMemory();
  const void* const first = torch::ones({50'000'001}, at::kByte).data_ptr();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % 64, 0U);
  const void* const end = sbrk(0);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(torch::ones({50'000'001}, at::kByte)[-1].item<int>(), 1);
  EXPECT_EQ(sbrk(0), end);
  EXPECT_THROW(torch::empty({int64_t{1} << 50}), c10::OutOfMemoryError);
}

}  // namespace
}  // namespace lockstep
