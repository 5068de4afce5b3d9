#include "trainers/vision/eval/bad_images.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "testing/support/files.h"
#include "testing/support/ranks.h"

namespace lockstep {
namespace {

TEST(BadImagesTest, AllRanksLearnOfEachAndRankZeroListsItOnce) {
  RunOnRanks(2, [](ProcessGroup& group) {
    BadImages bad(group);
    if (group.rank() == 0) bad.WriteTo(TestFolder());
    const std::vector<BadImage> mine = {{group.rank() + 4, group.rank() == 0 ? "a.jpg" : "b.jpg"}};
    for (int pass = 0; pass < 2; ++pass) EXPECT_THAT(bad.Share(mine), testing::ElementsAre(4, 5));
    group.Barrier();
    EXPECT_EQ(FileText(TestFolder() / kBadImagesFile), "a.jpg\nb.jpg\n");
  });
}

}  // namespace

}  // namespace lockstep
