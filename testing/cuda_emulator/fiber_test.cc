#include "testing/cuda_emulator/fiber.h"

#include <gtest/gtest.h>

#include <string>

namespace lockstep::emulator {
namespace {

TEST(FiberTest, KeepsItsLocalsBetweenTurns) {
  static std::string turns;
  static Fiber caller;
  static Fiber fiber([] {
    for (char letter = 'a';; ++letter) {
      turns += letter;
      fiber.SwitchTo(caller);
    }
  });
  for (const char digit : {'1', '2', '3'}) {
    turns += digit;
    caller.SwitchTo(fiber);
  }
  EXPECT_EQ(turns, "1a2b3c");
}

}  // namespace
}  // namespace lockstep::emulator
