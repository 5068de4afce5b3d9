#include "trainers/engine/console.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

std::string Warnings(Console& console, double data_wait) {
  testing::internal::CaptureStderr();
  console.Show({}, {.data_wait = data_wait, .seconds = 20}, "line");
  return testing::internal::GetCapturedStderr();
}

TEST(ConsoleTest, WarnsOnceOfALastingWaitForData) {
  Console console({}, 0, 1);
  for (const double data_wait : {0.9, 0.1, 0.5}) EXPECT_EQ(Warnings(console, data_wait), "");
  EXPECT_THAT(Warnings(console, 0.5),
              testing::HasSubstr("50% of the time goes to waiting for data"));
  EXPECT_EQ(Warnings(console, 0.5), "");
}

}  // namespace
}  // namespace lockstep
