#include "trainers/targets/nli_labels.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

using enum Label;

TEST(LabelsTest, KnowsEachDataSetsWords) {
  EXPECT_EQ(LabelNamed("NOT ENOUGH INFO"), kNeutral);
  EXPECT_EQ(LabelNamed(" Non-Entailment"), kNotEntailment);
  EXPECT_EQ(LabelNamed("-"), kNone);
  EXPECT_EQ(LabelNamed("LABEL_0"), std::nullopt);
  EXPECT_EQ(LabelSet({"CONTRADICTION", "n", "entailment"}),
            (std::vector{kContradiction, kNeutral, kEntailment}));
  EXPECT_EQ(LabelSet({"e", "n"}), std::nullopt);
}

TEST(LabelsTest, TwoWayLabelsAgreeWithBothOfTheirParts) {
  EXPECT_TRUE(Agree(kNotEntailment, kNeutral) && Agree(kContradiction, kNotEntailment));
  EXPECT_FALSE(Agree(kNeutral, kContradiction) || Agree(kNotEntailment, kEntailment) ||
               Agree(kNone, kNeutral));
}

}  // namespace
}  // namespace lockstep
