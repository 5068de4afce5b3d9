#include "trainers/data/keyed_random.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace lockstep {
namespace {

TEST(KeyedRandomTest, EveryPartOfTheKeyCounts) {
  std::set<uint64_t> firsts;
  for (const RandomUse use : {RandomUse::kOrder, RandomUse::kAugmentation}) {
    for (int a = 0; a < 30; ++a) {
      for (int b = 0; b < 30; ++b) firsts.insert(KeyedRandom(use, {a, b}).Bits());
    }
  }
  EXPECT_EQ(firsts.size(), 2 * 30 * 30);
}

// Checkpoints hold the seed alone, so a resumed run needs the same stream from every release.
TEST(KeyedRandomTest, TheStreamIsFixed) {
  EXPECT_EQ(KeyedRandom(RandomUse::kOrder, {7, 3}).Bits(), 0x8c902afd6dede4bdU);
}

TEST(KeyedRandomTest, AllPermutationsAreAsLikely) {
  std::map<std::vector<int64_t>, int> counts;
  for (int i = 0; i < 6000; ++i) ++counts[KeyedRandom(RandomUse::kOrder, {i}).Permutation(3)];
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 120);
}

}  // namespace
}  // namespace lockstep
