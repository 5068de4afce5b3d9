#include "distributed/gpus/advice.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <thread>

namespace lockstep {
namespace {

using testing::HasSubstr;

TEST(AdviceTest, EachKindOfErrorGetsItsOwn) {
  const Advice advice{"M", "C", "N"};
  EXPECT_EQ(WithAdvice("CUDA error: out of memory", advice),
            "out of memory; M\nCUDA error: out of memory");
  EXPECT_EQ(WithAdvice(std::bad_alloc().what(), {}), "out of memory\nstd::bad_alloc");
  EXPECT_EQ(WithAdvice("CUDA error: misaligned address", advice),
            "CUDA error: misaligned address\nC");
  EXPECT_EQ(WithAdvice("NCCL error in: x, unhandled cuda error", advice),
            "NCCL error in: x, unhandled cuda error\nN\nC");
  EXPECT_EQ(WithAdvice("CUDA error: x", {}), "CUDA error: x");
  EXPECT_EQ(WithAdvice("the disk is full", advice), "the disk is full");
}

TEST(AdviceTest, OneGpuForEachOfSrunsTasksIsSuspect) {
  EXPECT_THAT(NcclAdvice("srun", 1, 8), HasSubstr("--gpus-per-node"));
  EXPECT_EQ(NcclAdvice("srun", 8, 8), "");
  EXPECT_EQ(NcclAdvice("srun", 1, 1), "");
  EXPECT_EQ(NcclAdvice("torchrun", 1, 8), "");
}

TEST(AdviceTest, OnlyCoresThatTheMachineHasAreMissed) {
  EXPECT_THAT(PinningWarning({1, 8, 64, 8}, 4), HasSubstr("8 ranks are confined to 1 of"));
  EXPECT_THAT(PinningWarning({1, 1, 64, 2}, 4), HasSubstr("at least 4 for each rank"));
  EXPECT_EQ(PinningWarning({8, 1, 64, 8}, 4), "");
  EXPECT_EQ(PinningWarning({16, 8, 16, 8}, 4), "");
  EXPECT_EQ(PinningWarning({2, 8, 2, 8}, 4), "");
}

void ReportAndExit() {
  try {
    throw;
  } catch (const std::exception& error) {
    std::cerr << "handled " << error.what();
    _exit(7);
  }
}

void FailInAThread() {
  std::thread([] { throw std::runtime_error("in a thread"); }).join();
}

void FailWhileUnwinding() {
  const auto fail = [](int* /*memory*/) { throw std::runtime_error("in a destructor"); };
  int memory = 0;
  const std::unique_ptr<int, decltype(fail)> tensor(&memory);
  throw std::runtime_error("the first error");
}

TEST(UncaughtDeathTest, ErrorsInThreadsAndDestructorsAreHandled) {
  const UncaughtHandler handler(ReportAndExit);
  EXPECT_EXIT(FailInAThread(), testing::ExitedWithCode(7), "handled in a thread");
  EXPECT_EXIT(FailWhileUnwinding(), testing::ExitedWithCode(7), "handled in a destructor");
}

TEST(UncaughtDeathTest, AHandlerThatIsStuckIsEnded) {
  const UncaughtHandler handler([] { pause(); }, /*seconds=*/1);
  EXPECT_EXIT(FailInAThread(), testing::KilledBySignal(SIGALRM), "");
}

TEST(UncaughtDeathTest, WithNoErrorOrNoHandlerTheProcessAborts) {
  {
    const UncaughtHandler outer(ReportAndExit);
    const UncaughtHandler inner(ReportAndExit);
    EXPECT_EXIT(std::terminate(), testing::KilledBySignal(SIGABRT), "without an active exception");
  }
  EXPECT_EXIT(FailInAThread(), testing::KilledBySignal(SIGABRT), "in a thread");
}

TEST(AdviceTest, NamesTheLimitThatWasReached) {
  EXPECT_NE(WithAdvice("socket: Too many open files", {}).find("ulimit -n"), std::string::npos);
  EXPECT_NE(WithAdvice("Resource temporarily unavailable", {}).find("ulimit -u"),
            std::string::npos);
}

}  // namespace
}  // namespace lockstep
