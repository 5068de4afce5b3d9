#include "trainers/data/worker_pool.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <latch>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

TEST(WorkerPoolTest, RunsEachItemOnce) {
  for (const int workers : {0, 1, 5}) {
    WorkerPool pool(workers);
    std::vector<int> runs(300);
    const auto first = pool.Submit(100, [&](int64_t item, int) { ++runs[item]; });
    const auto empty = pool.Submit(0, nullptr);
    const auto last = pool.Submit(200, [&](int64_t item, int) { ++runs[100 + item]; });
    for (const auto& submission : {first, empty, last}) pool.Wait(submission);
    EXPECT_THAT(runs, testing::Each(1));
  }
}

TEST(WorkerPoolTest, WorkersShareOneSubmission) {
  WorkerPool pool(3);
  std::latch together(3);
  std::vector<int> workers(3);
  pool.Wait(pool.Submit(3, [&](int64_t item, int worker) {
    workers[item] = worker;
    together.arrive_and_wait();
  }));
  EXPECT_THAT(workers, testing::UnorderedElementsAre(0, 1, 2));
}

TEST(WorkerPoolTest, RethrowsTheFirstItemsError) {
  WorkerPool pool(4);
  const auto submission = pool.Submit(50, [](int64_t item, int) {
    if (item >= 7) throw std::runtime_error(std::to_string(item));
  });
  EXPECT_THAT([&] { pool.Wait(submission); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("7")));
}

#if !__has_feature(address_sanitizer) && \
    !__has_feature(thread_sanitizer)  // They need the addresses.
TEST(WorkerPoolTest, AThreadThatCannotStartIsAnErrorAndNoHang) {
  const auto start_too_many = [] {
    const rlimit addresses{1 << 29, 1 << 29};
    setrlimit(RLIMIT_AS, &addresses);
    const std::string error = InputErrorOf([] { WorkerPool(4096); });
    _exit(error.starts_with("cannot start 4096 loader threads") ? 0 : 1);
  };
  EXPECT_EXIT(start_too_many(), testing::ExitedWithCode(0), "");
}
#endif

}  // namespace
}  // namespace lockstep
