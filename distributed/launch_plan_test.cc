#include "distributed/launch_plan.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "testing/support/errors.h"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Plan(const LaunchOptions& options, int gpus, const Environment& environment = {}) {
  return PlanLaunch(options, environment, gpus).ToString();
}

TEST(LaunchPlanTest, SpawnsOneRankPerGpuOnEachNode) {
  const LaunchOptions options{
      .world_size = 2, .rank = 1, .dist_url = "tcp://a:1", .multiprocessing_distributed = true};
  EXPECT_EQ(Plan(options, 8),
            "16 ranks, of which this node runs 8 to 15, NCCL on GPUs, meeting at tcp://a:1");
  EXPECT_EQ(Plan(options, 0),
            "2 ranks, of which this process is rank 1, Gloo on the CPU, meeting at tcp://a:1");
}

TEST(LaunchPlanTest, NprocPerNodeOverridesAndGpuIsIgnored) {
  const LaunchPlan plan =
      PlanLaunch({.multiprocessing_distributed = true, .nproc_per_node = 3, .gpu = 1}, {}, 8);
  EXPECT_EQ(plan.world_size, 3);
  EXPECT_EQ(plan.gpu, std::nullopt);
  EXPECT_THAT(plan.warnings, ElementsAre(HasSubstr("--gpu is ignored")));
}

TEST(LaunchPlanTest, WarnsIfVariablesSetByHandGoUnused) {
  const Environment job = {
      {"MASTER_ADDR", "a"}, {"MASTER_PORT", "1"}, {"WORLD_SIZE", "2"}, {"RANK", "1"}};
  EXPECT_THAT(PlanLaunch({.world_size = 2}, job, 0).warnings,
              ElementsAre(HasSubstr("RANK and WORLD_SIZE are ignored")));
  EXPECT_THAT(PlanLaunch({.world_size = 2, .dist_url = "env://"}, job, 0).warnings, ElementsAre());
}

TEST(LaunchPlanTest, AJobOnOneMachineMeetsOnLoopback) {
  EXPECT_EQ(Plan({.world_size = 1,
                  .rank = 0,
                  .dist_url = "tcp://node7:10001",
                  .multiprocessing_distributed = true},
                 0),
            "1 rank on this machine, Gloo on the CPU, meeting at tcp://127.0.0.1:10001");
}

TEST(LaunchPlanTest, OneCommandPerRankLeavesTheNodeToTheRendezvous) {
  const LaunchPlan plan = PlanLaunch({.world_size = 4, .rank = 3, .gpu = 1}, {}, 2);
  EXPECT_EQ(plan.first_rank, 3);
  EXPECT_EQ(plan.local_ranks, 1);
  EXPECT_EQ(plan.ranks_per_node, std::nullopt);
  EXPECT_EQ(plan.gpu, 1);
  EXPECT_EQ(plan.endpoint.ToString(), "tcp://127.0.0.1:29500");
}

TEST(LaunchPlanTest, EnvUrlFillsInWhatFlagsLeaveOut) {
  const Environment environment{
      {"MASTER_ADDR", "a"}, {"MASTER_PORT", "1"}, {"WORLD_SIZE", "3"}, {"RANK", "2"}};
  EXPECT_THAT(Plan({.dist_url = "env://"}, 0, environment),
              HasSubstr("3 ranks, of which this process is rank 2"));
  EXPECT_THAT(
      Plan({.rank = 1, .dist_url = "env://", .multiprocessing_distributed = true}, 4, environment),
      HasSubstr("12 ranks, of which this node runs 4 to 7"));
}

TEST(LaunchPlanTest, WorldSizeAloneRunsThatManyHere) {
  EXPECT_EQ(Plan({.world_size = 4}, 0),
            "4 ranks on this machine, Gloo on the CPU, meeting at a free loopback port");
}

TEST(LaunchPlanTest, NothingMeansEveryGpuOrOneProcess) {
  EXPECT_EQ(PlanLaunch({}, {}, 4).world_size, 4);
  EXPECT_EQ(PlanLaunch({}, {}, 0).world_size, 1);
  EXPECT_EQ(PlanLaunch({.device = DeviceKind::kCpu}, {}, 4).world_size, 1);
  EXPECT_EQ(PlanLaunch({.all_gpus_by_default = false}, {}, 4).world_size, 1);
  const LaunchPlan one_gpu = PlanLaunch({.gpu = 2}, {}, 4);
  EXPECT_EQ(one_gpu.world_size, 1);
  EXPECT_THAT(one_gpu.warnings, ElementsAre(HasSubstr("disable data parallelism")));
}

TEST(LaunchPlanTest, TheBackEndDoesNotDecideTheDevice) {
  EXPECT_THAT(Plan({.backend = Backend::kGloo}, 2), HasSubstr("Gloo on GPUs"));
}

TEST(LaunchPlanTest, RefusesContradictions) {
  EXPECT_INPUT_ERROR(Plan({.world_size = 0}, 0), "--world_size=0");
  EXPECT_INPUT_ERROR(Plan({.world_size = 2, .rank = 2}, 0), "--rank=2");
  EXPECT_INPUT_ERROR(Plan({.world_size = 2, .multiprocessing_distributed = true}, 0), "nodes");
  EXPECT_INPUT_ERROR(Plan({.world_size = 2, .dist_url = "tcp://a:1"}, 0), "needs --rank");
  EXPECT_INPUT_ERROR(Plan({.world_size = 2, .rank = 0, .dist_url = "tcp://a:0"}, 0), "port 0");
  EXPECT_INPUT_ERROR(Plan({.rank = 0, .dist_url = "tcp://a:1?rank=0"}, 0), "also given");
  EXPECT_INPUT_ERROR(Plan({.dist_url = "env://"}, 0, {{"MASTER_ADDR", "a"}, {"MASTER_PORT", "1"}}),
                     "WORLD_SIZE");
  EXPECT_INPUT_ERROR(Plan({.nproc_per_node = 2}, 0), "--nproc_per_node");
  EXPECT_INPUT_ERROR(Plan({.gpu = 2}, 2), "--gpu=2");
  EXPECT_INPUT_ERROR(Plan({.backend = Backend::kNccl}, 0), "needs GPUs");
  EXPECT_INPUT_ERROR(Plan({.device = DeviceKind::kCuda}, 0), "no GPU");
}

Environment Srun(const char* tasks) {
  return {{"SLURM_PROCID", "1"},
          {"SLURM_STEP_NUM_TASKS", tasks},
          {"SLURM_STEP_NUM_NODES", "2"},
          {"SLURM_STEP_NODELIST", "n[1-2]"}};
}

TEST(LaunchPlanTest, JoinsALaunchersJob) {
  for (const LaunchOptions& options :
       {LaunchOptions{}, {.world_size = 8}, {.dist_url = "env://"}}) {
    EXPECT_EQ(PlanLaunch(options, Srun("8"), 4).ToString(),
              "8 ranks, of which this process is rank 1, as given by srun, NCCL on GPUs, meeting "
              "at tcp://n1:15000");
  }
  EXPECT_EQ(PlanLaunch({.dist_url = "tcp://ib1:7"}, Srun("8"), 4).endpoint.host, "ib1");
}

TEST(LaunchPlanTest, OneTaskOnEachNodeMaySpawn) {
  const LaunchPlan plan = PlanLaunch({.multiprocessing_distributed = true}, Srun("2"), 4);
  EXPECT_EQ(plan.world_size, 8);
  EXPECT_EQ(plan.first_rank, 4);
  EXPECT_EQ(plan.local_ranks, 4);
}

TEST(LaunchPlanTest, RefusesFlagsThatContradictTheLauncher) {
  EXPECT_INPUT_ERROR(PlanLaunch({.multiprocessing_distributed = true}, Srun("8"), 4),
                     "several tasks on a node");
  EXPECT_INPUT_ERROR(PlanLaunch({.world_size = 4}, Srun("8"), 4), "srun started it as 1 of 8");
  EXPECT_INPUT_ERROR(
      PlanLaunch({.world_size = 2, .rank = 0, .multiprocessing_distributed = true}, Srun("2"), 4),
      "number 0 of 2");
}

TEST(LaunchPlanTest, TorchrunsOnlyWorkerStillEndsWithIt) {
  EXPECT_FALSE(PlanLaunch({}, {}, 0).follows_parent);
  EXPECT_TRUE(PlanLaunch({}, {{"TORCHELASTIC_RUN_ID", "a"}, {"RANK", "0"}, {"WORLD_SIZE", "1"}}, 0)
                  .follows_parent);
}

TEST(LaunchPlanTest, RefusesMoreRanksThanTheLimits) {
  const auto error = [](const LaunchOptions& options) {
    return InputErrorOf([&] { PlanLaunch(options, {}, 0); });
  };
  EXPECT_EQ(PlanLaunch({.world_size = 1024}, {}, 0).local_ranks, 1024);
  EXPECT_TRUE(error({.world_size = 1025}).starts_with("1025 ranks are too many for one machine"));
  EXPECT_TRUE(error({.world_size = 100'001, .rank = 0}).ends_with("the limit is 100000"));
}

}  // namespace
}  // namespace lockstep
