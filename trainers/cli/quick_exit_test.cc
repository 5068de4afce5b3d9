#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>

namespace {

// Its text stays in a buffer until something flushes it.
const struct Farewell {
  ~Farewell() { std::fputs("goodbye", fdopen(STDERR_FILENO, "w")); }
} kFarewell;

// The dynamic loader would call this after all the exit handlers, as it does the libraries' own.
[[gnu::destructor]] void Finalize() { std::abort(); }

TEST(QuickExitTest, TheProgramsOwnDestructorsAndOutputComeFirst) {
  EXPECT_EXIT(std::exit(3), testing::ExitedWithCode(3), "goodbye");
}

}  // namespace
