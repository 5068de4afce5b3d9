#include "trainers/data/hold_out.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace lockstep {
namespace {

// Texts 0 to 89 are of one class and 90 to 99 of another. 100 is alone in its class, and 101 has
// none.
std::multiset<int> Held(const std::vector<int>& texts, int64_t seed) {
  std::vector<uint64_t> hashes;
  std::vector<double> labels;
  for (const int text : texts) {
    hashes.push_back(SplitHash(std::to_string(text), seed));
    labels.push_back(text < 90 ? 0 : text < 100 ? 1 : text == 100 ? 2 : NAN);
  }
  const std::vector<bool> is_held = HoldOut(hashes, labels, 0.2, true);
  std::multiset<int> held;
  for (size_t row = 0; row < texts.size(); ++row) {
    if (is_held[row]) held.insert(texts[row]);
  }
  return held;
}

std::vector<int> Texts() {
  std::vector<int> texts(102);
  std::iota(texts.begin(), texts.end(), 0);
  return texts;
}

TEST(HoldOutTest, TakesItsShareOfEachClassAndLeavesALoneRow) {
  const std::multiset<int> held = Held(Texts(), 0);
  EXPECT_EQ(std::distance(held.begin(), held.lower_bound(90)), 18);
  EXPECT_EQ(held.size(), 20);
  EXPECT_LT(*held.rbegin(), 100);
}

TEST(HoldOutTest, TheSeedDecidesAndNoTextIsOnBothSides) {
  std::vector<int> twice = Texts();
  std::ranges::reverse_copy(Texts(), std::back_inserter(twice));
  std::multiset<int> expected = Held(Texts(), 0);
  EXPECT_NE(Held(Texts(), 1), expected);
  expected.merge(Held(Texts(), 0));
  EXPECT_EQ(Held(twice, 0), expected);
}

TEST(HoldOutTest, GroupsAndCopiesAreJoinedThroughEachOther) {
  // Rows 1 and 2 are copies, which links the groups 7 and 8. The last two are in no group.
  std::vector<uint64_t> hashes = {10, 11, 11, 12, 13, 14, 15};
  JoinGroups(std::vector<uint64_t>{7, 7, 8, 8, 9, 0, 0}, hashes);
  EXPECT_EQ(hashes, (std::vector<uint64_t>{10, 10, 10, 10, 13, 14, 15}));
}

}  // namespace
}  // namespace lockstep
