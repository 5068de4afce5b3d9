#include "trainers/data/text/hold_out.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace lockstep {
namespace {

// Has 90 rows of entailment, 10 of neutral, one of contradiction and one with no label.
PairSet Rows() {
  PairSet set;
  for (int i = 0; i < 102; ++i) {
    set.rows.emplace_back("0", std::to_string(i), "",
                          i < 90     ? Label::kEntailment
                          : i < 100  ? Label::kNeutral
                          : i == 100 ? Label::kContradiction
                                     : Label::kNone);
  }
  return set;
}

std::set<std::string> Held(PairSet set, int64_t seed) {
  std::set<std::string> texts;
  for (const Pair& row : HoldOut(set, 0.2, seed, true).rows) texts.emplace(row.premise());
  for (const Pair& row : set.rows) EXPECT_FALSE(texts.contains(std::string(row.premise())));
  return texts;
}

TEST(HoldOutTest, TakesItsShareOfEachClassAndLeavesALoneRow) {
  PairSet set = Rows();
  const PairSet held = HoldOut(set, 0.2, 0, true);
  EXPECT_EQ(std::ranges::count(held.rows, Label::kEntailment, &Pair::label), 18);
  EXPECT_EQ(std::ranges::count(held.rows, Label::kNeutral, &Pair::label), 2);
  EXPECT_EQ(set.rows.size(), 82);
}

TEST(HoldOutTest, TheSeedDecidesAndNoTextIsOnBothSides) {
  PairSet twice = Rows();
  std::ranges::reverse(twice.rows);
  for (const Pair& row : Rows().rows) twice.rows.push_back(row);
  EXPECT_EQ(Held(twice, 0), Held(Rows(), 0));
  EXPECT_NE(Held(Rows(), 1), Held(Rows(), 0));
}

}  // namespace
}  // namespace lockstep
