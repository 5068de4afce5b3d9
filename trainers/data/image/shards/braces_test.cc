#include "trainers/data/image/shards/braces.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

TEST(BracesTest, ExpandsWebDatasetsForms) {
  EXPECT_THAT(ExpandBraces("a-{08..10}"), ElementsAre("a-08", "a-09", "a-10"));
  EXPECT_THAT(ExpandBraces("{10..9}"), ElementsAre("10", "9"));
  EXPECT_THAT(ExpandBraces("{a,b}/{0..1}"), ElementsAre("a/0", "a/1", "b/0", "b/1"));
  EXPECT_THAT(ExpandBraces("{x,y{1..2}}::z"), ElementsAre("x", "y1", "y2", "z"));
  EXPECT_THAT(ExpandBraces("{plain}{"), ElementsAre("{plain}{"));
  EXPECT_INPUT_ERROR(ExpandBraces("{0..999999999}"), "limit");
}

}  // namespace
}  // namespace lockstep
