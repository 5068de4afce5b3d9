#include "trainers/text/nli_options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

TEST(NliOptionsTest, EachTrainingSetHasOneWeight) {
  RunOptions run;
  const std::vector<Source> sets = {{"a", "a.tsv"}, {"b", "b.tsv"}};
  EXPECT_THAT(Checked({.train_data = sets}, run).train_weights, testing::ElementsAre(1, 1));
  EXPECT_INPUT_ERROR(Checked({.train_data = sets, .train_weights = {1}}, run), "has 2 sources");
  EXPECT_INPUT_ERROR(Checked({.eval_data = sets}, run), "no --train_data");
}

TEST(NliOptionsTest, WarnsOfAFlagWithNoEffect) {
  RunOptions run{.demo = true};
  Checked({.global_iteration = 3}, run);
  EXPECT_THAT(run.warnings, testing::ElementsAre(testing::HasSubstr("--global_iteration")));
}

TEST(NliOptionsTest, ASavedTaskFillsInOnlyWhatIsUnsaid) {
  const SavedTask saved{
      {TargetKind::kClasses, {"a", "b"}},
      Value::Dict{{"text_column", "body"}, {"label_column", "2"}, {"max_length", 40}}};
  NliOptions unsaid;
  UseAsTrained(saved, unsaid);
  EXPECT_EQ(unsaid.format.scheme.classes, saved.scheme.classes);
  EXPECT_EQ(unsaid.format.columns.premise, "body");
  EXPECT_EQ(unsaid.format.columns.label, "");
  EXPECT_EQ(unsaid.max_length, 40);

  NliOptions said{.max_length_was_given = true,
                  .format = {{.premise = "title"}, {}, "", {TargetKind::kRegression}},
                  .task_was_given = true};
  UseAsTrained(saved, said);
  EXPECT_EQ(said.format.scheme.kind, TargetKind::kRegression);
  EXPECT_EQ(said.format.columns.premise, "title");
  EXPECT_EQ(said.max_length, 160);
}

LaunchPlan Plan(const NodeFlags& flags, const Environment& environment, LaunchOptions launch = {}) {
  ApplyNodeFlags(flags, environment, launch);
  return PlanLaunch(launch, environment, 8);
}

TEST(NliLaunchTest, OneNodeNeedsNoAddress) {
  EXPECT_EQ(Plan({1, 8, 0}, {}).ToString(),
            "8 ranks on this machine, NCCL on GPUs, meeting at a free loopback port");
}

TEST(NliLaunchTest, TheScriptsImpossiblePortIsReplaced) {
  const LaunchPlan plan = Plan({2, 4, 1}, {{"MASTER_ADDR", "a"}, {"MASTER_PORT", "88888"}});
  EXPECT_EQ(plan.ToString(),
            "8 ranks, of which this node runs 4 to 7, NCCL on GPUs, meeting at tcp://a:29500");
  EXPECT_THAT(plan.warnings, testing::ElementsAre(testing::HasSubstr("88888")));
  EXPECT_EQ(Plan({2, 4, 1}, {{"MASTER_ADDR", "a"}, {"MASTER_PORT", "7"}}).endpoint.port, 7);
}

TEST(NliLaunchTest, Refuses) {
  EXPECT_INPUT_ERROR(Plan({2, 1, 0}, {}), "MASTER_ADDR");
  EXPECT_INPUT_ERROR(Plan({2, 1, 2}, {}), "--node_rank=2");
  EXPECT_INPUT_ERROR(Plan({}, {}, {.world_size = 2}), "use one set");
}

TEST(NliOptionsTest, TheHeldOutSetsPredictionsReplaceNoInput) {
  RunOptions run;
  WriteTestFile(TestFolder() / "val.jsonl", "");
  NliOptions options{.train_data = {{"a", TestFolder() / "val.jsonl"}},
                     .val_fraction = 0.1,
                     .output_prediction_path = TestFolder()};
  EXPECT_INPUT_ERROR(Checked(options, run), "would replace");
  options.eval_data = {{"val", "other.jsonl"}};
  EXPECT_INPUT_ERROR(Checked(options, run), "there is one already");
}

}  // namespace
}  // namespace lockstep
