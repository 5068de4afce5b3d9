#include "trainers/text/nli_score.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "distributed/base/file_text.h"
#include "models/io/json.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

using enum Label;

NliScore Score(const PairSet& set) {  // Predicts neutral, contradiction, neutral and entailment.
  return {set, {kEntailment, kNeutral, kContradiction}, {0, 1, 0, 0, 0, 1, 0, 1, 0, 1.5, 0, 0}};
}

PairSet Set(Label other) {
  return {.name = "dev",
          .rows = {{"7", "", "", other},
                   {"7", "", "", other},
                   {"8", "", "", kEntailment},
                   {"\"x\"", "", "", kNone}},
          .two_way = other == kNotEntailment};
}

TEST(NliScoreTest, LeavesOutUnlabelledRowsAndMergesForTwoWaySets) {
  EXPECT_THAT(ToJson(Score(Set(kNeutral)).Fields()),
              testing::HasSubstr("[[0,1,0],[0,1,1],[0,0,0]]"));
  const PairSet two_way = Set(kNotEntailment);
  EXPECT_THAT(ToJson(Score(two_way).Fields()), testing::HasSubstr("[[0,1],[0,2]]"));
  EXPECT_EQ(EvaluationTag(1, 20, {Score(two_way)}), "e(1)|i(20)|dev#(0.6667)");
  EXPECT_LE(EvaluationTag(1, 20, std::vector(50, Score(two_way))).size(), 255);
}

TEST(NliScoreTest, PredictsEveryRow) {
  const PairSet set = Set(kNeutral);
  NliScore::WritePredictions({Score(set)}, TestFolder());
  const std::string lines = FileText(TestFolder() / "dev.jsonl");
  EXPECT_EQ(std::ranges::count(lines, '\n'), 4);
  EXPECT_THAT(lines, testing::EndsWith("{\"uid\":\"x\",\"logits\":[1.5,0.0,0.0],\"predicted_"
                                       "label\":\"e\",\"truncated\":false}\n"));
  EXPECT_EQ(
      ParseJson(FileText(TestFolder() / "results_dict.json"))->At("dev").At("total_count").AsInt(),
      3);
}

TEST(NliHeadTest, MatchesAModelsClassesByName) {
  const NliHead head(LabelSet({"contradiction", "entailment", "neutral"}).value());
  EXPECT_THAT(head.model_classes, testing::ElementsAre(1, 2, 0));
  EXPECT_THAT(head.Names(), testing::ElementsAre("entailment", "neutral", "contradiction"));
}

}  // namespace
}  // namespace lockstep
