#include "trainers/vision/methods/probe_method.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/weights/state_dict.h"
#include "testing/support/method_run.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

MethodSpec SmallProbe(const std::vector<double>& lrs) {
  return ProbeSpec({.architecture = TinyArchitecture(), .classes = 3, .lrs = lrs});
}

TEST(ProbeMethodTest, EachHeadOfASweepTrainsAsItWouldAlone) {
  MethodRun sweep(SmallProbe({0.5, 2}));
  MethodRun alone(SmallProbe({2}));
  alone.inputs = sweep.inputs;
  for (int64_t step = 0; step < 2; ++step) {
    sweep.Update(step);
    alone.Update(step);
  }
  EXPECT_TRUE(Close(sweep.Copy("fc1.weight"), alone.Copy("fc0.weight"), 1e-6));
  EXPECT_FALSE(Close(sweep.Copy("fc0.weight"), alone.Copy("fc0.weight"), 1e-2));
}

TEST(ProbeMethodTest, SavesTheBestHeadAsTheClassifierAndRestoresAll) {
  MethodRun run(SmallProbe({0.5, 2}));
  run.method->model().named_parameters()["fc1.bias"].detach()[1] = 100;
  std::vector<Report> reports;
  const double top1 = dynamic_cast<ProbeMethod&>(*run.method)
                          .Validate(torch::zeros({2, 64}), torch::tensor({1, 1}), reports);
  EXPECT_EQ(top1, 100);
  EXPECT_EQ(reports.at(2).line, " * Acc@1 100.000 Acc@5 100.000 (best: lr 2)");

  Snapshot snapshot{.optimizer = run.optimizer->State(0.5, LoneRank()), .task = Value::Dict()};
  run.method->Save(snapshot);
  EXPECT_EQ(Restore(Value(snapshot.model).At("fc.bias").AsTensor())[1].item<float>(), 100);
  const MethodRun resumed(SmallProbe({0.5, 2}));
  resumed.method->Restore(snapshot, *resumed.optimizer);
  for (const char* name : {"fc0.bias", "fc1.bias"})
    EXPECT_TRUE(Equal(resumed.Copy(name), run.Copy(name)));
}

}  // namespace

}  // namespace lockstep
