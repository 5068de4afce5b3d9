#include "trainers/targets/label_scheme.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

using testing::ElementsAre;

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

TEST(LabelSchemeTest, SortsTheClassesFoundByValueIfAllAreNumbers) {
  EXPECT_THAT(LabelScheme{TargetKind::kClasses}.ClassesAmong({"10", "-1", "2", "10"}),
              ElementsAre("-1", "2", "10"));
}

TEST(LabelSchemeTest, AnUnknownSeparatorMakesNoClasses) {
  LabelScheme scheme{TargetKind::kMultiLabel};
  EXPECT_THAT(scheme.ClassesAmong({R"(["b","a c"])", "[]", "b"}), ElementsAre("a c", "b"));
  EXPECT_INPUT_ERROR(scheme.ClassesAmong({R"(["a|b"])"}), "--label_separator='|'");
  EXPECT_INPUT_ERROR(scheme.ClassesAmong({"a b", "a"}), "--label_separator=' '");
  scheme.separator = ",";
  EXPECT_THAT(scheme.ClassesAmong({R"(["a|b"])"}), ElementsAre("a|b"));
}

TEST(LabelSchemeTest, ANumberIsFiniteOrMissing) {
  EXPECT_EQ(ParseNumber(" 3.5"), 3.5);
  EXPECT_TRUE(std::isnan(ParseNumber("NA").value()));
  EXPECT_FALSE(ParseNumber("inf") || ParseNumber("3,5"));
}

}  // namespace
}  // namespace lockstep
