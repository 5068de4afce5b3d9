#include "trainers/vision/methods/probe_task.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/vision/image_size.h"
#include "testing/support/errors.h"
#include "testing/support/ranks.h"

namespace lockstep {
namespace {

TEST(ProbeTaskTest, TakesItsClassesFromTheDataAndCachesFeaturesOnRequest) {
  RunOnRanks(1, [](const Rank& rank) {
    const RunOptions run{.demo = true};
    const auto make = [&](std::optional<int64_t> classes) {
      const ProbeRequest request{
          .arch = {"resnet8_cifar"}, .classes = classes, .cache_features = true};
      return Probing({.image_size = {Size::Square(8)}, .batch_size = {5}}, request)({rank, run},
                                                                                    nullptr)
          .value();
    };
    EXPECT_INPUT_ERROR(make(2), "has 2 classes (--cls), but the data has 6");
    const Task task = make(std::nullopt);
    EXPECT_EQ(Value(task.resolved_options).At("cls").AsInt(), 6);
    task.batches->Start(0, 1);
    const Inputs inputs = task.batches->Next().upload().at(0);
    EXPECT_EQ(inputs.views.at(0).sizes(), at::IntArrayRef({5, 64}));
    EXPECT_EQ(inputs.labels.numel(), 5);
    const Value scores = task.evaluator->Evaluate(0).reports.at(0).fields;
    EXPECT_EQ(scores.At("count").AsInt(), task.data_summary.At("val_images").AsInt());
  });
}

}  // namespace

}  // namespace lockstep
