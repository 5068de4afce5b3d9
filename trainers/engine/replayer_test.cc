#include "trainers/engine/replayer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "testing/support/ranks.h"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::Optional;

// Each update adds the sum of its rows and its learning rate to one weight.
class Adder final : public EagerUpdate, public Objective {
 public:
  explicit Adder(const Rank& rank)
      : replayer({rank.topology, c10::Device(c10::kCUDA, 0), rank.group, rank.watchdog, rank.gpus},
                 *this, *this) {}

  // Returns the loss.
  float Run(int64_t phase, int64_t rows, float value) {
    const UpdateInputs inputs{{{.views = {at::full({rows}, value, at::kCUDA)}}},
                              {at::full({}, 10 * value, at::kCUDA)}};
    value_on_host = value;
    return replayer.Run(phase, inputs).item<float>();
  }

  at::Tensor Launch(const UpdateInputs& inputs) override {
    ++launches;
    const at::Tensor loss = inputs.micro_batches[0].views[0].sum() + inputs.values.lr;
    weight.add_(loss);
    also();
    return loss.view(1);
  }
  UpdatedState State() const override { return {{weight}}; }
  bool WasSkipped() const override { return skips; }

  torch::nn::Module& model() override { return module; }
  ScheduledValues Schedule(int64_t /*step*/) const override { return {}; }
  Loss Forward(const Inputs& /*inputs*/, const StepValues& /*values*/) override { return {}; }
  Report Describe(const Progress& /*progress*/) override { return {}; }

  torch::nn::Module module;
  at::Tensor weight = at::zeros({}, at::kCUDA);
  std::function<void()> also = [] {};
  float value_on_host = 0;
  bool skips = false;
  int launches = 0;
  Replayer replayer;
};

TEST(ReplayerTest, TheHostRunsTwiceForEachShapeAndOnceMoreForEachPhase) {
  RunOnRanks(1, [](const Rank& rank) {
    Adder adder(rank);
    for (const int phase : {0, 1}) {
      for (const float value : {1, 2, 3, 4}) {
        for (const int rows : {2, 3}) EXPECT_EQ(adder.Run(phase, rows, value), (rows + 10) * value);
      }
    }
    EXPECT_EQ(adder.launches, 2 * (2 * 2 + 1));
    EXPECT_EQ(adder.weight.item<float>(), 2 * (12 + 13) * 10);

    adder.replayer.Release();
    for (int update = 0; update < 3; ++update) adder.Run(1, 2, 1);
    EXPECT_EQ(adder.launches, 12);
    EXPECT_FALSE(adder.replayer.failure());
  });
}

TEST(ReplayerTest, AStaleValueOnOneRankFailsOnAllAndLeavesTheEagerState) {
  RunOnRanks(2, [](const Rank& rank) {
    Adder adder(rank);
    if (rank.group.rank() == 1) adder.also = [&] { adder.weight.add_(100 * adder.value_on_host); };
    adder.Run(0, 2, 1);
    EXPECT_EQ(adder.Run(0, 2, 2), 24);
    EXPECT_THAT(adder.replayer.failure(), Optional(HasSubstr("an eager update on rank 1")));
    EXPECT_EQ(adder.weight.item<float>(), 36 + 300 * rank.group.rank());
  });
}

TEST(ReplayerTest, ASkippedUpdateProvesNothing) {
  RunOnRanks(1, [](const Rank& rank) {
    Adder adder(rank);
    adder.also = [&] { adder.weight.add_(100 * adder.value_on_host); };
    adder.skips = true;
    for (int update = 0; update < 3; ++update) adder.Run(0, 2, 1);
    adder.skips = false;
    adder.Run(0, 2, 2);
    EXPECT_THAT(adder.replayer.failure(), Optional(HasSubstr("differs")));
  });
}

TEST(ReplayerTest, ACaptureThatFailsOnOneRankFailsOnAllAfterOneUpdate) {
  RunOnRanks(2, [](const Rank& rank) {
    Adder adder(rank);
    if (rank.group.rank() == 0) adder.also = [&] { adder.weight.item(); };
    EXPECT_EQ(adder.Run(0, 2, 1), 12);
    EXPECT_THAT(adder.replayer.failure(), Optional(HasSubstr("cannot be captured")));
    EXPECT_EQ(adder.weight.item<float>(), 12);
  });
}

}  // namespace
}  // namespace lockstep
