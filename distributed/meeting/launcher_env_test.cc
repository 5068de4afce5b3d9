#include "distributed/meeting/launcher_env.h"

#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "testing/support/errors.h"

namespace lockstep {
namespace {

Environment operator|(Environment first, const Environment& second) {
  first.insert(second.begin(), second.end());
  return first;
}

Environment Srun() {
  return {{"SLURM_PROCID", "5"},         {"SLURM_STEP_NUM_TASKS", "8"},
          {"SLURM_STEP_NUM_NODES", "2"}, {"SLURM_STEP_NODELIST", "gpu[07-08]"},
          {"SLURM_JOB_ID", "14042"},     {"SLURM_STEP_ID", "0"}};
}
Environment OpenMpi() { return {{"OMPI_COMM_WORLD_RANK", "1"}, {"OMPI_COMM_WORLD_SIZE", "4"}}; }
Environment Pod() {
  return {{"RANK", "2"}, {"WORLD_SIZE", "6"}, {"MASTER_ADDR", "pod0"}, {"MASTER_PORT", "23456"}};
}

std::string Detected(const Environment& environment) {
  const auto launcher = DetectLauncher(environment);
  if (!launcher) return "none";
  return absl::StrCat(launcher->name, " ", launcher->task, "/", launcher->tasks, "x",
                      launcher->ranks_per_task, " ",
                      launcher->MeetingPoint(environment).ToString());
}

TEST(LauncherEnvTest, TheInnermostLauncherWins) {
  EXPECT_EQ(Detected(Srun()), "srun 5/8x1 tcp://gpu07:15042");
  EXPECT_EQ(Detected(Srun() | Pod()), "srun 5/8x1 tcp://pod0:23456");
  EXPECT_EQ(Detected(Srun() | Pod() | OpenMpi()), "mpirun 1/4x1 tcp://pod0:23456");
  EXPECT_EQ(Detected(Srun() | Pod() | OpenMpi() | Environment{{"TORCHELASTIC_RUN_ID", "none"}}),
            "torchrun 2/6x1 tcp://pod0:23456");
  EXPECT_EQ(Detected(Srun() | Environment{{"PMI_RANK", "5"}, {"PMI_SIZE", "8"}}),
            "srun 5/8x1 tcp://gpu07:15042");
}

TEST(LauncherEnvTest, ABatchScriptOrOneTaskIsNoLauncher) {
  EXPECT_EQ(Detected({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}, {"SLURM_JOB_ID", "1"}}),
            "none");
  EXPECT_EQ(Detected(Environment{{"SLURM_STEP_NUM_TASKS", "1"}} | Srun()), "none");
}

TEST(LauncherEnvTest, StepsOfOneJobMeetApartAndOneNodeOnLoopback) {
  EXPECT_EQ(Detected(Environment{{"SLURM_STEP_ID", "1"}, {"SLURM_STEP_NUM_NODES", "1"}} | Srun()),
            "srun 5/8x1 tcp://127.0.0.1:16051");
}

TEST(LauncherEnvTest, MpiNeedsAnAddressOnlyAcrossNodes) {
  EXPECT_EQ(Detected({{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}, {"MPI_LOCALNRANKS", "2"}}),
            "mpirun 1/2x1 tcp://127.0.0.1:29500");
  EXPECT_INPUT_ERROR(Detected(OpenMpi()), "pass every rank MASTER_ADDR");
  EXPECT_EQ(Detected(OpenMpi() | Environment{{"SLURM_JOB_NODELIST", "a,b"}}),
            "mpirun 1/4x1 tcp://a:15000");
}

TEST(LauncherEnvTest, KubeflowsRankCountsPods) {
  EXPECT_EQ(Detected(Pod()), "RANK and WORLD_SIZE 2/6x1 tcp://pod0:23456");
  EXPECT_EQ(Detected(Pod() | Environment{{"PET_NNODES", "3"}}),
            "RANK and WORLD_SIZE 2/3x2 tcp://pod0:23456");
}

TEST(LauncherEnvTest, TheAgentServesOnlyItsOwnPort) {
  const Environment agent = Pod() | Environment{{"TORCHELASTIC_USE_AGENT_STORE", "True"}};
  EXPECT_TRUE(AgentServes({"pod0", 23456}, agent));
  EXPECT_FALSE(AgentServes({"pod0", 23457}, agent));
  EXPECT_FALSE(AgentServes({"pod0", 23456}, Pod()));
}

TEST(LauncherEnvTest, ReadsHostLists) {
  EXPECT_EQ(FirstHost("login,gpu[1-2]"), "login");
  EXPECT_EQ(FirstHost("gpu[007-009,12]-ib,login"), "gpu007-ib");
  EXPECT_EQ(FirstHost("rack[2,4]n[10-12]"), "rack2n10");
  EXPECT_EQ(FirstHost("a-b[3]"), "a-b3");
}

}  // namespace
}  // namespace lockstep
