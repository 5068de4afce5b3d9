#include "trainers/data/image/shards/shard_images.h"

#include <gtest/gtest.h>

#include <set>

#include "absl/strings/str_cat.h"
#include "testing/support/files.h"
#include "trainers/data/image/shards/braces.h"
#include "trainers/data/image/shards/shard_index.h"
#include "trainers/data/image/shards/tar.h"
#include "trainers/data/sampler.h"

namespace lockstep {
namespace {

constexpr int kShards = 4;
constexpr int kPerShard = 5000;
constexpr int kBlocks = 800;  // Of 25 samples.
constexpr int64_t kBlockBytes = 25 * 2048;

// Each "image" holds its number, and each shard is one class.
Catalog WriteShards() {
  for (int shard = 0; shard < kShards; ++shard) {
    std::string tar;
    for (int i = shard * kPerShard; i < (shard + 1) * kPerShard; ++i) {
      tar += TarMember(absl::StrCat(i, ".cls"), std::to_string(shard)) +
             TarMember(absl::StrCat(i, ".jpg"), std::to_string(i));
    }
    WriteTestFile(TestFolder() / absl::StrCat("s0", shard, ".tar"), tar + TarEnd());
  }
  Listing notes;
  return ListShards(TestFolder(), ExpandBraces("s{00..03}.tar"),
                    {{}, notes.stamps, notes.warnings});
}

TEST(ShardImagesTest, AnEpochReadsEachImageOnceAndEachBlockAboutOnceOnAnyNumberOfRanks) {
  const Catalog catalog = WriteShards();
  for (const int ranks : {1, 4, 3}) {
    std::multiset<int64_t> seen;
    int64_t blocks = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const ShardImages images(TestFolder(), catalog, {}, kBlockBytes);
      Sampler sampler({images.size(), 256, false, rank, ranks},
                      [&](int64_t epoch) { return images.Order(7, epoch, 256); });
      for (int64_t step = 0; step < sampler.steps_per_epoch(); ++step) {
        for (const int64_t sample : sampler.At(step).samples) {
          ASSERT_EQ(images.FileBytes(sample), std::to_string(sample));
          seen.insert(sample);
        }
      }
      blocks += images.blocks_read();
    }
    EXPECT_EQ(seen.size(), catalog.names.size());
    EXPECT_EQ(std::set(seen.begin(), seen.end()).size(), catalog.names.size());
    EXPECT_LT(blocks, 1.15 * kBlocks);
  }
}

TEST(ShardImagesTest, ABatchMixesShardsAndEpochsDiffer) {
  const ShardImages images(TestFolder(), WriteShards(), {}, kBlockBytes);
  const std::vector<int64_t> order = images.Order(0, 0, 64);
  std::set<int64_t> labels;
  for (int i = 0; i < 64; ++i) labels.insert(images.label(order[i]));
  EXPECT_EQ(labels.size(), 4U);
  EXPECT_NE(order, images.Order(0, 1, 64));
}

}  // namespace
}  // namespace lockstep
