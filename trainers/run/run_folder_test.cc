#include "trainers/run/run_folder.h"

#include <gtest/gtest.h>

#include <set>

#include "distributed/base/file_text.h"
#include "models/io/atomic_file.h"
#include "testing/support/checkpoints.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

using Names = std::set<std::string>;

// Returns the files below `folder`, without those that are hidden or superseded.
Names FilesIn(const std::filesystem::path& folder) {
  Names names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().lexically_relative(folder);
    if (entry.is_regular_file() && !name.starts_with(".") && !name.starts_with(kSupersededPrefix))
      names.insert(name);
  }
  return names;
}

std::filesystem::path SupersededIn(const std::filesystem::path& folder) {
  for (const std::filesystem::path& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.filename().string().starts_with(kSupersededPrefix)) return entry;
  }
  return {};
}

constexpr char kTrain1[] = "{\"kind\":\"train\",\"step\":1}\n";
constexpr char kEval1[] = "{\"kind\":\"eval\",\"step\":1}\n";

std::string MetricsAfterReopening(const RunState& state) {
  WriteTestFile(TestFolder() / kMetricsFile,
                std::string(kTrain1) + kEval1 + "{\"kind\":\"train\",\"step\":2}\n{\"kind\":\"tr");
  RunFolder folder({.folder = TestFolder(), .history = TestFolder()}, state);
  return FileText(TestFolder() / kMetricsFile);
}

TEST(RunFolderTest, DropsTheMetricsThatWillBeMadeAgain) {
  EXPECT_EQ(MetricsAfterReopening({.step = 1}), std::string(kTrain1) + kEval1);
  EXPECT_EQ(MetricsAfterReopening({.step = 1, .evaluation_due = true}), kTrain1);
}

TEST(RunFolderTest, NewFoldersNeverCollide) {
  std::filesystem::current_path(TestFolder());
  RunFolder first({}, {.trainer = "moco"});
  RunFolder second({}, {.trainer = "moco"});
  EXPECT_TRUE(first.path().string().starts_with("runs/moco-"));
  EXPECT_NE(first.path(), second.path());
}

TEST(RunFolderTest, RewindingLosesNothing) {
  const auto save = [](auto&& folder, int64_t step, const std::string& copy) {
    folder.SaveCheckpoint(EmptyCheckpoint(step, RunState{.step = step}), {{copy}});
  };
  save(RunFolder({.folder = TestFolder()}, {}), 1, "checkpoint_0000.pth.tar");
  save(RunFolder(PlanRun({.output_dir = TestFolder(), .resume = "auto"}), {}), 2,
       "checkpoint_0001.pth.tar");

  RunFolder second(
      PlanRun({.output_dir = TestFolder(), .resume = TestFolder() / "checkpoint_0000.pth.tar"}),
      {.step = 1});
  EXPECT_EQ(Checkpoint(TestFolder() / kLatestCheckpointFile, kPlainLayout).Step(1), 1);
  EXPECT_FALSE(std::filesystem::exists(TestFolder() / "checkpoint_0001.pth.tar"));
  save(second, 7, "checkpoint_0001.pth.tar");
  std::vector<int64_t> kept;
  for (const auto& entry : std::filesystem::directory_iterator(TestFolder())) {
    if (entry.is_directory())
      kept.push_back(Checkpoint(entry.path() / "checkpoint_0001.pth.tar", kPlainLayout).Step(1));
  }
  EXPECT_EQ(kept, std::vector<int64_t>{2});
}

TEST(RunFolderTest, ANewRunSetsAllResultsAsideAndLeavesOtherFiles) {
  const Names results = {"best/a", "checkpoint_0.pth.tar", "metrics.jsonl", "scores/early/a"};
  for (const std::string& name : results) WriteTestFile(TestFolder() / name, "x");
  WriteTestFile(TestFolder() / "mine.txt", "x");
  RunFolder folder({.folder = TestFolder(), .supersedes = true, .task_files = {"best", "scores"}},
                   {});
  EXPECT_EQ(FilesIn(TestFolder()), (Names{"metrics.jsonl", "mine.txt"}));
  EXPECT_FALSE(std::filesystem::exists(TestFolder() / "best"));
  EXPECT_EQ(FileText(TestFolder() / kMetricsFile), "");
  EXPECT_EQ(FilesIn(SupersededIn(TestFolder())), results);
  EXPECT_EQ(FileText(SupersededIn(TestFolder()) / kMetricsFile), "x");
}

TEST(RunFolderTest, PrunesOnlyOnRequestAndOnlyWhatTheRunWrote) {
  const auto save = [](const std::string& name, std::optional<int64_t> limit) {
    const auto write = [&](const std::filesystem::path& folder, const Value&) {
      WriteTestFile(folder / name, "x");
      return std::vector<std::string>{name};
    };
    RunFolder({.folder = TestFolder(),
               .keep_checkpoints = limit,
               .latest_time = LatestCheckpointTime(TestFolder())},
              {})
        .SaveCheckpoint(EmptyCheckpoint(1, std::nullopt), {.write_files = write});
    Names names = FilesIn(TestFolder());
    std::erase_if(names, [](const std::string& file) { return file.find('.') != file.npos; });
    return names;
  };
  WriteTestFile(TestFolder() / "a/notes", "theirs");
  save("a/model", std::nullopt);
  save("b/model", std::nullopt);
  EXPECT_EQ(save("c", std::nullopt), (Names{"a/model", "a/notes", "b/model", "c"}));
  EXPECT_EQ(save("c", 2), (Names{"a/notes", "b/model", "c"}));
  EXPECT_EQ(save("d", 2), (Names{"a/notes", "c", "d"}));
  EXPECT_FALSE(std::filesystem::exists(TestFolder() / "b"));
}

// The run saves its steps 1 to 3, and scores best at step 2.
class RewindTest : public testing::Test {
 protected:
  RewindTest() {
    RunFolder folder({.folder = run_}, {});
    for (const int64_t step : {1, 2, 3}) Save(folder, "a", step, step == 2 ? 60 : 50, step < 3);
    metrics_ = FileText(run_ / kMetricsFile);
  }

  static void Save(RunFolder& folder, const std::string& run_id, int64_t step, double top1,
                   bool is_best) {
    folder.AppendMetrics({{"kind", "eval"}, {"step", step}, {"name", "val"}, {"top1", top1}});
    RunFolder::Extras extras{.numbered = {"checkpoint_" + std::to_string(step) + ".pth.tar"}};
    if (is_best) extras.best = {kBestCheckpointFile};
    folder.SaveCheckpoint(EmptyCheckpoint(step, RunState{.run_id = run_id, .step = step}), extras);
  }

  RunFolder Resume(const std::filesystem::path& file) const {
    const RunPlan plan = PlanRun({.output_dir = run_, .resume = file});
    return {plan, *plan.resume->state()};
  }

  int64_t StepOf(const char* name) const { return Checkpoint(run_ / name, kPlainLayout).Step(1); }

  const std::filesystem::path run_ = TestFolder() / "run";
  std::string metrics_;
};

TEST_F(RewindTest, TheBestModelStaysUnlessItIsOfALaterStep) {
  WriteTestFile(run_ / ".steps", "1\tcheckpoint_1.pth.tar\n");  // Earlier releases left this file.
  Resume(run_ / "checkpoint_2.pth.tar");
  EXPECT_EQ(FilesIn(run_), (Names{kLatestCheckpointFile, "checkpoint_2.pth.tar", kMetricsFile,
                                  kBestCheckpointFile}));
  EXPECT_EQ(StepOf(kBestCheckpointFile), 2);
  const std::filesystem::path aside = SupersededIn(run_);
  Resume(aside / "checkpoint_1.pth.tar");
  EXPECT_FALSE(std::filesystem::exists(run_ / kBestCheckpointFile));
  EXPECT_EQ(Checkpoint(aside / kBestCheckpointFile, kPlainLayout).Step(1), 2);
}

TEST_F(RewindTest, UndoingOneRestoresTheMetricsAndTheBestModel) {
  std::filesystem::copy(run_ / kLatestCheckpointFile, TestFolder() / "backup");
  {
    RunFolder branch = Resume(run_ / "checkpoint_1.pth.tar");
    for (const int64_t step : {2, 3, 4}) Save(branch, "b", step, 70 + step, /*is_best=*/true);
  }
  Resume(TestFolder() / "backup");
  EXPECT_EQ(FileText(run_ / kMetricsFile), metrics_);
  EXPECT_EQ(StepOf(kBestCheckpointFile), 2);
  EXPECT_EQ(StepOf(kLatestCheckpointFile), 3);
}

TEST_F(RewindTest, OneThatWasInterruptedCanBeRepeated) {
  // A folder in the place of a temporary file stops the rewind when it comes to write that file.
  for (const char* obstacle : {"checkpoint.pth.tar.partial", "metrics.jsonl.partial"}) {
    std::filesystem::create_directory(run_ / obstacle);
    EXPECT_THROW(Resume(run_ / "checkpoint_2.pth.tar"), std::runtime_error);
    std::filesystem::remove(run_ / obstacle);
  }
  Resume(run_ / "checkpoint_2.pth.tar");
  EXPECT_EQ(FileText(run_ / kMetricsFile), metrics_.substr(0, metrics_.rfind('{')));
  EXPECT_EQ(StepOf(kBestCheckpointFile), 2);
  EXPECT_EQ(StepOf(kLatestCheckpointFile), 2);
}

TEST(RunFolderTest, APlanThatAnotherJobHasOvertakenIsRefused) {
  const RunPlan plan = PlanRun({.output_dir = TestFolder()});
  RunFolder(plan, {}).SaveCheckpoint(EmptyCheckpoint(1, std::nullopt), {});
  EXPECT_INPUT_ERROR(RunFolder(plan, {}), "another job has saved");
}

TEST_F(RewindTest, ShorterEpochsSetTheResultsAside) {
  RunPlan plan = PlanRun({.output_dir = run_, .resume = "auto"});
  AllowForEpochLength(plan, 1);
  EXPECT_FALSE(plan.supersedes);
  RunFolder(plan, {.step = 3})
      .SaveCheckpoint(EmptyCheckpoint(1, RunState{.step = 3, .steps_per_epoch = 3}), {});

  plan = PlanRun({.output_dir = run_, .resume = "auto"});
  AllowForEpochLength(plan, 2);
  const RunFolder folder(plan, {.step = 2});
  EXPECT_EQ(FileText(SupersededIn(run_) / kMetricsFile), metrics_);
  EXPECT_TRUE(std::filesystem::exists(SupersededIn(run_) / "checkpoint_3.pth.tar"));
}

// The run has saved its steps 1 and 2, and goes on.
class LiveRunTest : public testing::Test {
 protected:
  LiveRunTest() {
    folder_.WriteConfig({{"trainer", "moco"}});
    folder_.AppendMetrics({{"kind", "train"}, {"step", 1}});
    for (const int64_t step : {1, 2})
      Save(step, {{"checkpoint_" + std::to_string(step) + ".pth.tar"}});
  }

  void Save(int64_t step, const RunFolder::Extras& extras = {}) {
    folder_.SaveCheckpoint(EmptyCheckpoint(step, RunState{.step = step}), extras);
  }
  int64_t StepOf(const char* name) {
    return Checkpoint(folder_.path() / name, kPlainLayout).Step(1);
  }

  const std::filesystem::path run_ = TestFolder() / "run";
  RunFolder folder_{{.folder = run_, .keep_checkpoints = 2}, {}};
};

TEST_F(LiveRunTest, ItLeavesAFolderThatAnotherJobHasTaken) {
  std::filesystem::remove_all(run_);
  RunFolder other({.folder = run_}, {});
  Save(3);
  EXPECT_EQ(FilesIn(run_), Names{kMetricsFile});
  EXPECT_TRUE(folder_.path().filename().string().starts_with("run-recovered-"));
  EXPECT_EQ(FileText(folder_.path() / kMetricsFile), kTrain1);
  EXPECT_EQ(PlanRun({.output_dir = folder_.path(), .resume = "auto"}).resume->Step(1), 3);
}

TEST_F(LiveRunTest, ItFollowsAFolderThatIsRenamedDuringASave) {
  const auto write = [&](const std::filesystem::path& folder, const Value&) {
    if (folder == run_) std::filesystem::rename(run_, TestFolder() / "kept");
    WriteAtomically(folder / "scores", "x");
    return std::vector<std::string>();
  };
  Save(3, {.write_files = write});
  EXPECT_EQ(folder_.path().filename(), "kept");
  EXPECT_EQ(FileText(TestFolder() / "kept/scores"), "x");
  EXPECT_EQ(StepOf(kLatestCheckpointFile), 3);
}

TEST_F(LiveRunTest, AFailedSaveKeepsBothCheckpoints) {
  std::filesystem::create_directory(run_ / "checkpoint.pth.tar.partial");
  EXPECT_THROW(Save(3), std::runtime_error);
  EXPECT_EQ(StepOf(kLatestCheckpointFile), 2);
  EXPECT_EQ(StepOf(kPreviousCheckpointFile), 1);
}

TEST_F(LiveRunTest, AFullDiskIsPrunedFirstButNoFurtherThanTheLimitAllows) {
  const auto needs_room_of = [&](const char* name) -> WriteFiles {
    return [=](const std::filesystem::path& folder, const Value&) {
      if (std::filesystem::exists(folder / name)) throw DiskFull("full");
      return std::vector<std::string>();
    };
  };
  Save(3, {{"checkpoint_3.pth.tar"}, {}, needs_room_of("checkpoint_1.pth.tar")});
  EXPECT_EQ(StepOf("checkpoint_2.pth.tar"), 2);
  EXPECT_THROW(Save(4, {{"checkpoint_4.pth.tar"}, {}, needs_room_of("checkpoint_3.pth.tar")}),
               DiskFull);
  EXPECT_EQ(StepOf("checkpoint_3.pth.tar"), 3);
}

TEST_F(LiveRunTest, AScoreGoesBesideTheCheckpointAndCountsOnlyForItsStep) {
  const auto is_due = [&] {
    return Checkpoint(run_ / kLatestCheckpointFile, kPlainLayout).state()->evaluation_due;
  };
  folder_.SaveCheckpoint(EmptyCheckpoint(3, RunState{.step = 3, .evaluation_due = true}), {});
  const std::string before = FileText(run_ / kLatestCheckpointFile);
  Save(3, {.repeats_step = true, .score = ScoreOf({.step = 3}, {})});
  EXPECT_EQ(FileText(run_ / kLatestCheckpointFile), before);
  EXPECT_FALSE(is_due());
  EXPECT_EQ(StepOf(kPreviousCheckpointFile), 2);

  folder_.SaveCheckpoint(EmptyCheckpoint(4, RunState{.step = 4, .evaluation_due = true}), {});
  EXPECT_TRUE(is_due());
  WriteTestFile(run_ / kScoreFile, "damaged");
  EXPECT_TRUE(is_due());

  std::filesystem::remove(run_ / kLatestCheckpointFile);
  Save(4, {.repeats_step = true, .score = ScoreOf({.step = 4}, {})});
  EXPECT_EQ(StepOf(kLatestCheckpointFile), 4);
}

}  // namespace
}  // namespace lockstep
