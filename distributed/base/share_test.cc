#include "distributed/base/share.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(ShareTest, SharesTileTheSequenceEvenly) {
  for (int world_size = 1; world_size <= 9; ++world_size) {
    for (int total = 0; total <= 40; ++total) {
      int64_t next = 0;
      for (int rank = 0; rank < world_size; ++rank) {
        const Share share = ShareOf(total, rank, world_size);
        EXPECT_EQ(share.begin, next);
        EXPECT_GE(share.size(), total / world_size);
        EXPECT_LE(share.size(), total / world_size + 1);
        next = share.end;
      }
      EXPECT_EQ(next, total);
    }
  }
}

}  // namespace
}  // namespace lockstep
