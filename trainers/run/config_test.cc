#include "trainers/run/config.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/io/json.h"

namespace lockstep {
namespace {

TEST(ConfigTest, AResolvedValueReplacesItsFlagAndAddsNoKey) {
  const Value::Dict flags =
      Resolved({{"image_size", 224}, {"lr", 0.5}}, {{"image_size", 32}, {"seed", 1}});
  EXPECT_EQ(ToJson(flags), ToJson(Value::Dict{{"image_size", 32}, {"lr", 0.5}}));
}

TEST(ConfigTest, AFlagThatOnlyOneReleaseHasIsNoChange) {
  EXPECT_THAT(ChangedOptions(R"({"lr": 0.1, "cos": true, "gone": 1, "decay": 1})",
                             R"({"decay": 1.0, "cos": true, "lr": 0.5, "new": 2})"),
              testing::ElementsAre("--lr from 0.1 to 0.5"));
}

}  // namespace

}  // namespace lockstep
