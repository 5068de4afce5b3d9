#include "distributed/gpus/recording.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "distributed/gpus/gpus.h"

namespace lockstep {
namespace {

TEST(RecordingTest, RecordingRunsNothingAndEachReplayRunsTheHostsWorkBetweenTheGraphs) {
  const auto pool = SystemGpus().MakeGraphPool();
  const at::Tensor x = at::ones({}, at::kCUDA);
  std::vector<float> seen;
  const Recording recording(*pool, [&] {
    x.mul_(2);
    OutsideGraphs([&] { seen.push_back(x.item<float>()); });
    x.add_(1);
  });
  EXPECT_EQ(x.item<float>(), 1);
  recording.Replay();
  recording.Replay();
  EXPECT_THAT(seen, testing::ElementsAre(2, 6));
  EXPECT_EQ(x.item<float>(), 7);
}

TEST(RecordingTest, AFailedCaptureIsOverAndHasChangedNothing) {
  const auto pool = SystemGpus().MakeGraphPool();
  const at::Tensor x = at::ones({}, at::kCUDA);
  EXPECT_THROW(Recording(*pool, [&] { x.mul_(2).item(); }), c10::Error);
  EXPECT_FALSE(IsRecording());
  EXPECT_EQ(x.item<float>(), 1);
}

}  // namespace
}  // namespace lockstep
