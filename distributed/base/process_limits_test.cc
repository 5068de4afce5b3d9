#include "distributed/base/process_limits.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

// Each body runs in a process of its own, since a lowered limit cannot be raised again.
void ExpectInChild(bool (*body)()) {
  EXPECT_EXIT(_exit(body() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST(ProcessLimitsTest, AClosedStreamsNumberGoesToNoOtherFile) {
  ExpectInChild([] {
    close(STDOUT_FILENO);
    PrepareProcess();
    return open("/dev/null", O_RDONLY) > STDERR_FILENO && write(STDOUT_FILENO, "x", 1) == 1;
  });
}

TEST(ProcessLimitsTest, AWritePastTheSizeLimitFailsWithoutASignal) {
  ExpectInChild([] {
    PrepareProcess();
    const rlimit none{0, 0};
    setrlimit(RLIMIT_FSIZE, &none);
    const int file = open((testing::TempDir() + "/large").c_str(), O_WRONLY | O_CREAT, 0600);
    return write(file, "x", 1) < 0 && errno == EFBIG;
  });
}

TEST(ProcessLimitsTest, RaisesTheSoftLimitAndNamesTheHardOne) {
  ExpectInChild([] {
    rlimit limit{20, 40};
    setrlimit(RLIMIT_NOFILE, &limit);
    RequireOpenFiles(40, "a job");
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur == 40 && InputErrorOf([] {
                                     RequireOpenFiles(41, "a job");
                                   }).starts_with("a job needs 41 open files, and the limit is 40");
  });
}

}  // namespace
}  // namespace lockstep
