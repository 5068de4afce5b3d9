#include "trainers/run/run_plan.h"

#include <gtest/gtest.h>

#include "models/weights/torch_writer.h"
#include "testing/support/checkpoints.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

class RunPlanTest : public testing::Test {
 protected:
  RunPlanTest() {
    std::filesystem::current_path(TestFolder());
    WriteTestFile(run_ / kConfigFile, R"({"format_version": 1, "trainer": "moco"})");
    Save(run_ / "checkpoint_0000.pth.tar", "a", 1);
    Save(run_ / "checkpoint_0001.pth.tar", "a", 2);
    Save(run_ / kLatestCheckpointFile, "a", 2);
  }

  static void Save(const std::filesystem::path& path, const std::string& run_id, int64_t step) {
    WriteTorchFile(EmptyCheckpoint(step, RunState{.run_id = run_id, .step = step}), path);
  }

  const std::filesystem::path run_ = TestFolder() / "run";
};

TEST_F(RunPlanTest, TheLatestCheckpointContinuesInItsOwnFolder) {
  for (const char* name : {kLatestCheckpointFile, "checkpoint_0001.pth.tar"}) {
    const RunPlan plan = PlanRun({.resume = run_ / name});
    EXPECT_EQ(plan.folder, run_);
    EXPECT_EQ(plan.history, run_);
    EXPECT_FALSE(plan.supersedes);
  }
}

TEST_F(RunPlanTest, AnEarlierCheckpointBranchesUnlessTheFolderIsNamed) {
  const std::string earlier = run_ / "checkpoint_0000.pth.tar";
  EXPECT_TRUE(PlanRun({.resume = earlier}).folder.empty());
  const RunPlan rewind = PlanRun({.output_dir = run_, .resume = earlier});
  EXPECT_TRUE(rewind.history == run_ && rewind.supersedes);

  Save("other.pth", "b", 9);
  const RunPlan replace = PlanRun({.output_dir = run_, .resume = "other.pth"});
  EXPECT_TRUE(replace.history.empty() && replace.supersedes);
}

TEST_F(RunPlanTest, FindsACheckpointsHistoryByItsPlaceOrElseByItsRunId) {
  const std::filesystem::path aside = run_ / "superseded-1";
  std::filesystem::create_directory(aside);
  Save(aside / kLatestCheckpointFile, "a", 9);
  Save(run_ / kLatestCheckpointFile, "a@1/b", 4);  // The first release wrote ids of this form.
  Save("old.pth", "a", 7);
  Save(run_ / "renamed.pth", "a", 7);
  Save("new.pth", "a@1/b", 3);
  for (const auto& [file, history] :
       std::vector<std::pair<std::string, std::string>>{{run_ / "checkpoint_0000.pth.tar", aside},
                                                        {aside / kLatestCheckpointFile, aside},
                                                        {"old.pth", aside},
                                                        {run_ / "renamed.pth", aside},
                                                        {"new.pth", run_}}) {
    const RunPlan plan = PlanRun({.output_dir = run_, .resume = file});
    EXPECT_TRUE(plan.supersedes) << file;
    EXPECT_EQ(plan.history, history) << file;
  }
}

TEST_F(RunPlanTest, AnotherRunsCheckpointInTheFolderDoesNotInheritItsHistory) {
  Save(run_ / "checkpoint_b.pth.tar", "b", 1);
  const RunPlan plan = PlanRun({.output_dir = run_, .resume = run_ / "checkpoint_b.pth.tar"});
  EXPECT_TRUE(plan.history.empty() && plan.supersedes);
}

TEST_F(RunPlanTest, ARewindThatDiedBeforeItsFirstSaveStillGetsAnIdOfItsOwn) {
  EXPECT_TRUE(PlanRun({.output_dir = run_, .resume = "auto"}).keeps_run_id);
  std::filesystem::create_directory(run_ / "superseded-1");
  Save(run_ / "superseded-1" / kLatestCheckpointFile, "a", 9);
  EXPECT_FALSE(PlanRun({.output_dir = run_, .resume = "auto"}).keeps_run_id);
}

TEST_F(RunPlanTest, ACheckpointBesideADamagedOneIsOfItsRun) {
  std::filesystem::resize_file(run_ / kLatestCheckpointFile, 100);
  const RunPlan plan = PlanRun({.output_dir = run_, .resume = run_ / "checkpoint_0001.pth.tar"});
  EXPECT_TRUE(plan.history == run_ && plan.supersedes);
}

TEST_F(RunPlanTest, WithTheLatestGoneLaterResultsAreSetAside) {
  WriteTestFile(run_ / kMetricsFile, "{}");
  EXPECT_FALSE(PlanRun({.output_dir = run_, .resume = "auto"}).supersedes);
  std::filesystem::remove(run_ / kLatestCheckpointFile);
  EXPECT_TRUE(PlanRun({.output_dir = run_, .resume = "auto"}).supersedes);
  EXPECT_TRUE(PlanRun({.output_dir = run_, .resume = run_ / "checkpoint_0001.pth.tar"}).supersedes);
}

TEST_F(RunPlanTest, TheOnlyCheckpointLeftInAFolderIsOfItsRun) {
  std::filesystem::create_directory("left");
  Save("left/previous.pth.tar", "a", 1);
  EXPECT_EQ(PlanRun({.output_dir = "left", .resume = "left/previous.pth.tar"}).history, "left");
  EXPECT_EQ(PlanRun({.output_dir = "new", .resume = "left/previous.pth.tar"}).history, "");
}

TEST_F(RunPlanTest, AutoSetsAsideResultsWhoseCheckpointsAreGone) {
  const RunOptions options{.output_dir = "old/", .resume = "auto", .task_files = {"args", "best"}};
  for (const char* name : {"old/args", "old/metrics.jsonl"}) WriteTestFile(TestFolder() / name, "");
  EXPECT_FALSE(PlanRun(options).supersedes);
  WriteTestFile(TestFolder() / "old/best/model", "");
  EXPECT_TRUE(PlanRun(options).supersedes);
  WriteTestFile(TestFolder() / "old/metrics.jsonl", "{}");
  EXPECT_TRUE(PlanRun({.output_dir = "old", .resume = "auto"}).supersedes);
}

TEST_F(RunPlanTest, AnotherProgramsFilesAreNeverOverwritten) {
  WriteTestFile(TestFolder() / "old/final/model", "");
  EXPECT_INPUT_ERROR(PlanRun({.output_dir = "old", .resume = "auto", .task_files = {"final"}}),
                     "old/final/model is not a run's");
  WriteTestFile(run_ / kConfigFile, R"({"model_type": "bert"})");
  EXPECT_INPUT_ERROR(PlanRun({.output_dir = run_, .resume = "auto"}), "is not a run's");
  EXPECT_TRUE(PlanRun({.resume = run_ / kLatestCheckpointFile}).folder.empty());
}

TEST_F(RunPlanTest, AutoTakesTheLatestOrStartsAfresh) {
  EXPECT_FALSE(PlanRun({.output_dir = "new", .resume = "auto"}).resume.has_value());
  EXPECT_EQ(PlanRun({.output_dir = run_, .resume = "auto"}).resume->file().path().filename(),
            kLatestCheckpointFile);
  std::filesystem::remove(run_ / kLatestCheckpointFile);
  EXPECT_EQ(PlanRun({.output_dir = run_, .resume = "auto"}).resume->Step(1), 2);
}

TEST_F(RunPlanTest, AnEvaluationLeavesTheRunAlone) {
  EXPECT_TRUE(PlanRun({.resume = run_ / kLatestCheckpointFile, .evaluate = true}).folder.empty());
  EXPECT_EQ(PlanRun({.output_dir = run_, .resume = "auto", .evaluate = true}).folder,
            run_ / "evaluation");
  EXPECT_EQ(PlanRun({.output_dir = run_, .evaluate = true}).folder, run_ / "evaluation");
}

TEST_F(RunPlanTest, Refuses) {
  EXPECT_INPUT_ERROR(PlanRun({.output_dir = run_}), "already holds a run");
  EXPECT_INPUT_ERROR(PlanRun({.resume = "auto"}), "needs --output_dir");
  EXPECT_INPUT_ERROR(PlanRun({.resume = "gone.pth"}), "gone.pth: No such file");
  EXPECT_INPUT_ERROR(PlanRun({.output_dir = run_ / kConfigFile / "x"}), "not a writable folder");
}

TEST_F(RunPlanTest, RefusesToWriteIntoANewerFolder) {
  WriteTestFile(run_ / kConfigFile, R"({"format_version": 1000, "trainer": "moco"})");
  const std::string earlier = run_ / "checkpoint_0000.pth.tar";
  EXPECT_INPUT_ERROR(PlanRun({.output_dir = run_, .resume = "auto"}), "format version is 1000");
  EXPECT_INPUT_ERROR(PlanRun({.output_dir = run_, .resume = earlier}), "format version is 1000");
  EXPECT_INPUT_ERROR(PlanRun({.resume = run_ / kLatestCheckpointFile}), "format version is 1000");
}

TEST_F(RunPlanTest, AutoFallsBackPastDamageButNeverStartsAfreshOverIt) {
  const RunOptions options{.output_dir = run_, .resume = "auto"};
  Save(run_ / kPreviousCheckpointFile, "a", 3);
  for (const auto& [damaged, step] : {std::pair(kLatestCheckpointFile, 3),
                                      {kPreviousCheckpointFile, 2},
                                      {"checkpoint_0001.pth.tar", 1}}) {
    std::filesystem::resize_file(run_ / damaged, 100);
    EXPECT_EQ(PlanRun(options).resume->Step(1), step);
    EXPECT_EQ(PlanRun(options).damaged.back(), run_ / damaged);
  }
  WriteTestFile(run_ / "checkpoint_0000.pth.tar", "");
  EXPECT_INPUT_ERROR(PlanRun(options), "no other whole checkpoint");
}

}  // namespace
}  // namespace lockstep
