#include "distributed/device.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

std::string DeviceOf(const LaunchOptions& options, int gpus, int local_rank, int local_size) {
  return ChooseDevice(PlanLaunch(options, {}, gpus),
                      {.local_rank = local_rank, .local_size = local_size})
      .str();
}

TEST(DeviceTest, MapsLocalRanksOntoVisibleGpus) {
  EXPECT_EQ(DeviceOf({.world_size = 2}, 0, 1, 2), "cpu");
  EXPECT_EQ(DeviceOf({}, 4, 3, 4), "cuda:3");
  EXPECT_EQ(DeviceOf({.world_size = 8, .rank = 5, .gpu = 2}, 4, 1, 4), "cuda:2");
  EXPECT_EQ(DeviceOf({.world_size = 8, .rank = 5}, 1, 1, 4), "cuda:0");
}

TEST(DeviceTest, OnlyGlooRanksShareAGpu) {
  EXPECT_EQ(DeviceOf({.world_size = 4, .backend = Backend::kGloo}, 2, 3, 4), "cuda:1");
  EXPECT_INPUT_ERROR(DeviceOf({.world_size = 4}, 2, 3, 4), "4 ranks would share 2 GPUs");
  EXPECT_INPUT_ERROR(RequireOwnGpus({"a", "b", "c", "b"}), "ranks 1 and 3 would share a GPU");
}

TEST(DeviceTest, AGpuIsNotIgnoredUnlessItIsHidden) {
  WriteTestFile(TestFolder() / "nvidiactl", "");
  EXPECT_NO_THROW(RefuseToIgnoreGpus(false, {}, TestFolder()));
  WriteTestFile(TestFolder() / "nvidia3", "");
  EXPECT_INPUT_ERROR(RefuseToIgnoreGpus(false, {}, TestFolder()), "--config=cuda ");
  EXPECT_INPUT_ERROR(RefuseToIgnoreGpus(true, {{"CUDA_VISIBLE_DEVICES", "0"}}, TestFolder()),
                     "--config=cuda12");
  EXPECT_NO_THROW(RefuseToIgnoreGpus(false, {{"CUDA_VISIBLE_DEVICES", ""}}, TestFolder()));
}

}  // namespace
}  // namespace lockstep
