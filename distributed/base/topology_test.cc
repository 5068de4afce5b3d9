#include "distributed/base/topology.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(TopologyTest, CountsRanksThatAreNotAdjacent) {
  const Topology topology = TopologyOf(3, {"a", "b", "a", "b"});
  EXPECT_EQ(topology.world_size, 4);
  EXPECT_EQ(topology.local_rank, 1);
  EXPECT_EQ(topology.local_size, 2);
  EXPECT_EQ(topology.nodes, 2);
  EXPECT_TRUE(topology.even);
}

TEST(TopologyTest, NumbersConsecutiveRanks) {
  EXPECT_THAT(TopologyOf(6, 12, 4), testing::FieldsAre(6, 12, 2, 4, 3, true));
}

TEST(TopologyTest, NoticesUnevenNodes) { EXPECT_FALSE(TopologyOf(0, {"a", "a", "b"}).even); }

TEST(TopologyTest, ListsRanksBriefly) {
  EXPECT_EQ(RanksText({3}), "rank 3");
  EXPECT_EQ(RanksText({0, 1, 4, 5, 6, 9}), "ranks 0, 1, 4-6, 9");
}

}  // namespace
}  // namespace lockstep
