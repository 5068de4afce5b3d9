#include "trainers/engine/replayer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "distributed/gpus/upload.h"

namespace lockstep {
namespace {

class ReplayerTest : public testing::Test {
 protected:
  struct NoObjective final : Objective {
    torch::nn::Module& model() override { return module; }
    ScheduledValues Schedule(int64_t /*step*/) const override { return {}; }
    Loss Forward(const Inputs& /*inputs*/, const StepValues& /*values*/) override { return {}; }
    Report Describe(const Progress& /*progress*/) override { return {}; }

    torch::nn::Module module;
  };

  float Run(int64_t phase, int64_t rows, float value, const Replayer::Work& work) {
    return replayer_
        .Run(phase, {.views = {at::full({rows}, value, at::kCUDA)}},
             {at::full({}, 10 * value, at::kCUDA)}, work)
        .item<float>();
  }

  NoObjective objective_;
  Replayer replayer_{SystemGpus(), objective_};
};

TEST_F(ReplayerTest, TheHostRunsTwiceForEachShapeAndPhaseAndAllInputsCount) {
  int on_host = 0;
  const Replayer::Work work = [&](const Inputs& inputs, const StepValues& values) {
    ++on_host;
    return inputs.views[0].sum() + values.lr;
  };
  for (const int phase : {0, 1}) {
    for (const float value : {1, 2, 3, 4}) {
      for (const int rows : {2, 3}) EXPECT_EQ(Run(phase, rows, value, work), (rows + 10) * value);
    }
  }
  EXPECT_EQ(on_host, 8);
}

TEST_F(ReplayerTest, AReplayDrawsAfreshButRepeatsTheHostsValues) {
  const at::Tensor on_host = at::zeros({});
  const Replayer::Work work = [&](const Inputs&, const StepValues&) {
    return at::rand({}, at::kCUDA) + on_host;
  };
  for (int step = 0; step < 4; ++step) {
    torch::manual_seed(step);
    const float drawn = at::rand({}, at::kCUDA).item<float>();
    torch::manual_seed(step);
    on_host.fill_(step);
    EXPECT_EQ(Run(0, 1, 0, work), drawn + std::min(step, 1));
  }
}

TEST_F(ReplayerTest, WhatAGraphCannotHoldIsRefused) {
  const std::vector<std::function<void(const at::Tensor&)>> faults = {
      [](const at::Tensor& x) { x.item(); }, [](const at::Tensor& x) { Upload({1}, x.device()); },
      [](const at::Tensor&) { torch::manual_seed(0); }};
  for (int phase = 0; const auto& fault : faults) {
    const Replayer::Work work = [&](const Inputs&, const StepValues& values) {
      fault(values.lr);
      return values.lr;
    };
    Run(++phase, 1, 0, work);
    EXPECT_THAT(
        [&] { Run(phase, 1, 0, work); },
        testing::ThrowsMessage<c10::Error>(testing::HasSubstr("while a graph is recorded")));
  }
}

}  // namespace
}  // namespace lockstep
