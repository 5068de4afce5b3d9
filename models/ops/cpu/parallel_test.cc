#include "models/ops/cpu/parallel.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include <latch>

namespace lockstep {
namespace {

TEST(ParallelTest, UsesAllComputeThreadsAndEachIndexOnce) {
  at::set_num_threads(3);
  std::latch all_running(3);
  std::vector<int> calls(10);
  ParallelFor(10, [&](int64_t i) {
    if (i < 3) all_running.arrive_and_wait();
    ++calls[i];
  });
  EXPECT_EQ(calls, std::vector(10, 1));
}

TEST(ParallelTest, AnExceptionOnAnyThreadReachesTheCaller) {
  at::set_num_threads(3);
  std::latch all_running(3);
  const auto fail = [&](int64_t) {
    all_running.arrive_and_wait();
    throw std::bad_alloc();
  };
  EXPECT_THROW(ParallelFor(3, fail), std::bad_alloc);
}

}  // namespace
}  // namespace lockstep
