#include "trainers/text/nli_head.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(NliHeadTest, MatchesAModelsClassesByName) {
  const NliHead head(LabelSet({"contradiction", "entailment", "neutral"}).value());
  EXPECT_THAT(head.model_classes, testing::ElementsAre(1, 2, 0));
  EXPECT_THAT(head.Names(), testing::ElementsAre("entailment", "neutral", "contradiction"));
}

}  // namespace
}  // namespace lockstep
