#include "trainers/engine/loop.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "distributed/base/file_text.h"
#include "models/io/json.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "testing/support/line_task.h"
#include "testing/support/ranks.h"
#include "trainers/engine/updater.h"

namespace lockstep {
namespace {

int TrainInTestFolder(LineTask& task, const Rank& rank, RunOptions options) {
  options.output_dir = TestFolder();
  options.resume = "auto";
  const auto make_task = [&](const TaskContext& /*context*/, const Checkpoint* resume) {
    if (resume != nullptr)
      resume->Use([&](const Snapshot& saved) { LoadStateDict(task.model(), saved.model); });
    return task.task;
  };
  const int exit_code = RunRank(rank, {}, options, make_task);
  rank.group.Barrier();
  return exit_code;
}

// Such as "train 2, eval 3, ".
std::string Metrics() {
  std::string summary;
  std::ifstream file(TestFolder() / kMetricsFile);
  for (std::string line; std::getline(file, line);) {
    const Value fields = ParseJson(line).value();
    absl::StrAppend(&summary, fields.At("kind").AsString(), " ", fields.At("step").AsInt(), ", ");
  }
  return summary;
}

int64_t SavedStep(const std::string& name = kLatestCheckpointFile) {
  return Checkpoint(TestFolder() / name, kPlainLayout).Step(3);
}

TEST(LoopTest, ARunStoppedAtAnEpochsEndEvaluatesWhenItIsResumed) {
  RunOnRanks(2, [](const Rank& rank) {
    LineTask first(rank.group, 1);
    EXPECT_EQ(TrainInTestFolder(first, rank, {.max_steps = 3, .print_freq = 2}), 0);
    EXPECT_EQ(Metrics(), "train 2, train 3, ");
    EXPECT_EQ(SavedStep("checkpoint_0.pth.tar"), 3);

    LineTask second(rank.group, 1);
    EXPECT_EQ(TrainInTestFolder(second, rank, {.print_freq = 4}), 0);
    EXPECT_EQ(Metrics(), "train 2, train 3, resume 3, eval 3, train 4, train 6, eval 6, ");
    EXPECT_NEAR(second.weight(), -18, 1e-13);
    EXPECT_EQ(SavedStep("model_best.pth.tar"), 6);
  });
}

TEST(LoopTest, ASignalToOneRankSavesAndStopsAll) {
  RunOnRanks(2, [](const Rank& rank) {
    LineTask task(rank.group, 1);
    task.on_batch = [&](int64_t step) {
      if (step == 2 && rank.group.rank() == 1) std::raise(SIGTERM);
    };
    EXPECT_EQ(TrainInTestFolder(task, rank, {}), 128 + SIGTERM);
    EXPECT_EQ(SavedStep(), 2);
    EXPECT_EQ(Metrics(), "train 2, ");
  });
}

TEST(LoopTest, UnreadableDataOnOneRankLosesNoUpdate) {
  RunOnRanks(2, [](const Rank& rank) {
    LineTask task(rank.group, 1);
    task.on_batch = [&](int64_t step) {
      if (step == 5 && rank.group.rank() == 1) throw InputError("broken.jpg");
    };
    EXPECT_INPUT_ERROR(TrainInTestFolder(task, rank, {}), "broken.jpg");
    EXPECT_EQ(SavedStep(), 5);
  });
}

TEST(LoopTest, ALossThatIsNotFiniteLeavesTheLastGoodCheckpoint) {
  RunOnRanks(2, [](const Rank& rank) {
    LineTask task(rank.group, 1);
    task.on_batch = [&](int64_t step) {
      task.loss_offset = step == 4 && rank.group.rank() == 1 ? NAN : 0;
    };
    EXPECT_THAT([&] { TrainInTestFolder(task, rank, {.checkpoint_every = 2}); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("finite at step 5")));
    rank.group.Barrier();
    EXPECT_EQ(SavedStep(), 4);
  });
}

TEST(LoopTest, EveryRankEntersEachSaveOfTheOptimizer) {
  struct Sharded final : Optimizer {
    void Step(const OptimizerStep& /*step*/) override {}
    void Load(const Value& /*state*/) override {}
    std::vector<std::vector<at::Tensor>> StateTensors() override { return {}; }
    Value State(double /*lr*/, Collectives& collectives) override {
      return Store(collectives.AllGather(torch::full({1}, collectives.rank() + 1), 2));
    }
  };
  RunOnRanks(2, [](const Rank& rank) {
    LineTask task(rank.group, 1);
    task.task.optimizer = std::make_shared<Sharded>();
    EXPECT_EQ(TrainInTestFolder(task, rank, {.checkpoint_every = 2}), 0);
    const WeightsFile saved(TestFolder() / kLatestCheckpointFile);
    EXPECT_TRUE(Restore(saved.content().At("optimizer").AsTensor()).equal(torch::tensor({1, 2})));
  });
}

TEST(LoopTest, AResumedRunKeepsItsSeedAndBelongsToItsTrainer) {
  RunOnRanks(1, [](const Rank& rank) {
    LineTask first(rank.group, 1), second(rank.group, 1), unbroken(rank.group, 1);
    TrainInTestFolder(first, rank, {.seed = {7}, .max_steps = 2});
    EXPECT_INPUT_ERROR(TrainInTestFolder(second, rank, {.invocation = {"other"}}),
                       "to start other");
    TrainInTestFolder(second, rank, {.seed = {8}, .profile = true});
    EXPECT_THAT(FileText(TestFolder() / "trace.json"), testing::HasSubstr("update"));
    Updater(unbroken.task, rank, {}, /*seed=*/7).Update(2, unbroken.Next().upload());
    EXPECT_EQ(second.draws.at(0), unbroken.draws.at(0));
  });
}

TEST(LoopTest, SavesByTheClock) {
  RunOnRanks(1, [](const Rank& rank) {
    LineTask task(rank.group, 1);
    task.on_batch = [](int64_t step) {
      if (step == 2) throw std::logic_error("a crash");
    };
    EXPECT_THROW(TrainInTestFolder(task, rank, {.checkpoint_interval = {}}), std::logic_error);
    EXPECT_EQ(SavedStep(), 1);
  });
}

TEST(LoopTest, ARunThatReachesItsLastStepEvaluates) {
  RunOnRanks(2, [](const Rank& rank) {
    LineTask task(rank.group, 1);
    TrainInTestFolder(task, rank, {.max_steps = 6});
    EXPECT_EQ(Metrics(), "eval 3, train 6, eval 6, ");
    EXPECT_EQ(SavedStep(kPreviousCheckpointFile), 3);
  });
}

TEST(LoopTest, AFinishedRunIsScoredOnceWhenItGetsAnEvaluator) {
  RunOnRanks(2, [](const Rank& rank) {
    for (const bool scores : {false, true, true}) {
      LineTask task(rank.group, 1);
      if (!scores) task.task.evaluator = nullptr;
      TrainInTestFolder(task, rank, {.keep_checkpoints = 0, .single_checkpoint = true});
    }
    EXPECT_EQ(Metrics(), "train 6, resume 6, eval 6, resume 6, ");
    EXPECT_EQ(RunFiles(TestFolder()).size(),
              4);  // The config, the metrics, the latest and the best.
  });
}

}  // namespace
}  // namespace lockstep
