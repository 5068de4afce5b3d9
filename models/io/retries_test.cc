#include "models/io/retries.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

using std::chrono::milliseconds;

TEST(RetriesTest, BacksOffAndGivesUpUnlessThereIsProgress) {
  Retries retries;
  for (const int pause : {250, 500, 1000}) EXPECT_EQ(retries.After({503}), milliseconds(pause));
  EXPECT_EQ(retries.After({503}), std::nullopt);
  retries.Reset();
  EXPECT_EQ(retries.After({408}), milliseconds(250));
  EXPECT_TRUE(WorthRetrying({408}));
  EXPECT_FALSE(WorthRetrying({404}));
}

TEST(RetriesTest, WaitsAsLongAsTheServerAsksWithinALimit) {
  EXPECT_EQ(Retries().After({429, "", {{"retry-after", "5"}}}), milliseconds(5250));
  EXPECT_EQ(Retries().After({429, "", {{"ratelimit", R"("resolvers";r=0;t=272)"}}}),
            milliseconds(272'250));
  EXPECT_EQ(Retries().After({429, "", {{"retry-after", "86400"}}}), std::nullopt);
}

}  // namespace
}  // namespace lockstep
