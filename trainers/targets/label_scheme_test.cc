#include "trainers/targets/label_scheme.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

PairSet SetOf(const std::vector<std::string>& classes) {
  PairSet set{.path = "rows.csv", .classes = classes};
  for (size_t i = 0; i < classes.size(); ++i) {
    set.rows.emplace_back("0", "text", "", Label::kNone).target = static_cast<double>(i);
    set.first_uses.push_back("line " + std::to_string(i + 2));
  }
  return set;
}

TEST(LabelSchemeTest, TheUsersWordsComeFirstAndNameTheOutput) {
  const LabelScheme scheme{.words = ParseLabelMap("Supported:e, true:e,1:c")};
  EXPECT_EQ(scheme.Named("TRUE"), Label::kEntailment);
  EXPECT_EQ(scheme.Named("1"), Label::kContradiction);
  EXPECT_EQ(scheme.NameOf(Label::kEntailment), "Supported");
  EXPECT_EQ(scheme.NameOf(Label::kNeutral), "neutral");
  EXPECT_INPUT_ERROR(ParseLabelMap("yes:x"), "'yes:x'");
  EXPECT_INPUT_ERROR(ParseLabelMap("yes:e,Yes:c"), "twice");
  EXPECT_INPUT_ERROR(ParseLabelMap("neutral:c"), "another meaning");
}

TEST(LabelSchemeTest, ANameMayHoldAComma) {
  EXPECT_THAT(ParseNames("--labels", R"(a, "b, c",d e )"), ElementsAre("a", "b, c", "d e"));
  EXPECT_INPUT_ERROR(ParseNames("--labels", "a,,b"), "empty name");
  EXPECT_INPUT_ERROR(ParseNames("--labels", "a,b,a"), "'a' twice");
}

TEST(LabelSchemeTest, RenumbersByNameOrByPosition) {
  PairSet named = SetOf({"b", "a"}), numbered = SetOf({"1", "0"}), stars = SetOf({"2.0", "1"});
  Renumber(named, {"a", "b", "c"});
  Renumber(numbered, {"a", "b"});
  Renumber(stars, {"1", "2"});
  for (const PairSet& set : {named, numbered, stars}) EXPECT_EQ(set.rows[0].target, 1);
  EXPECT_EQ(numbered.warnings.size(), 1);
  PairSet other = SetOf({"a", "B"}), beyond = SetOf({"1", "2"});
  EXPECT_INPUT_ERROR(Renumber(other, {"a", "b"}), "line 3 has the label 'B'");
  EXPECT_INPUT_ERROR(Renumber(beyond, {"a", "b"}), "counted from 0");
}

TEST(LabelSchemeTest, SortsTheClassesFoundAndNeverMergesTwo) {
  EXPECT_THAT(ClassesOf({SetOf({"10", "-1"}), SetOf({"2", "10"})}), ElementsAre("-1", "2", "10"));
  EXPECT_EQ(ClassWarnings({"Café", "cafe\u0301", "1", "1.0", "N/A", "other", "other."}).size(), 4);
}

TEST(LabelSchemeTest, ATargetIsFiniteOrMissing) {
  EXPECT_EQ(ParseNumber(" 3.5"), 3.5);
  EXPECT_TRUE(std::isnan(ParseNumber("NA").value()));
  EXPECT_FALSE(ParseNumber("inf") || ParseNumber("3,5"));
}

}  // namespace
}  // namespace lockstep
