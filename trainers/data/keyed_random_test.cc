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

TEST(KeyedRandomTest, BetaHasItsMeanAndVariance) {
  KeyedRandom random(RandomUse::kMixing, {0});
  for (const double alpha : {0.001, 0.2, 1.0, 8.0}) {
    constexpr int kDraws = 40'000;
    double sum = 0, squares = 0;
    for (int i = 0; i < kDraws; ++i) {
      const double offset = random.Beta(alpha) - 0.5;
      sum += offset;
      squares += offset * offset;
    }
    EXPECT_NEAR(sum / kDraws, 0, 0.01);
    EXPECT_NEAR(squares / kDraws * 4 * (2 * alpha + 1), 1, 0.03);
  }
}

}  // namespace
}  // namespace lockstep
