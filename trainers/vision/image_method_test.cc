#include "trainers/vision/image_method.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/weights/state_dict.h"
#include "testing/support/errors.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

TEST(ImageMethodTest, WritesTheLineOfTheImageNetExample) {
  const Report report =
      AccuracyReport({.step = 25, .steps_per_epoch = 10}, {3.125, 100}, {50, 6}, "pretext_");
  EXPECT_THAT(report.line, testing::StartsWith("Epoch: [2][ 5/10]\tTime"));
  EXPECT_THAT(report.line, testing::EndsWith("\tAcc@1   3.12 (100.00)\tAcc@5  50.00 (  6.00)"));
  EXPECT_EQ(Value(report.fields).At("pretext_top5").AsNumber(), 50);
}

TEST(ImageMethodTest, TheDefaultLayoutHasTheKeysOfTheImageNetExample) {
  const CheckpointLayout& layout = *MethodSpec().checkpoint_layout;
  const Value content =
      layout.write({3, {{"fc.bias", Store(torch::ones({1}))}}, Value::Dict(), "resnet50", 12.5});
  EXPECT_NE(content.At("state_dict").Find("module.fc.bias"), nullptr);
  EXPECT_EQ(content.At("best_acc1").AsTensor().count(), 1);
  const Snapshot snapshot = layout.read(content);
  EXPECT_EQ(snapshot.epoch, 3);
  EXPECT_EQ(snapshot.model.at(0).first.AsString(), "fc.bias");
  EXPECT_EQ(snapshot.arch, "resnet50");
  EXPECT_EQ(snapshot.best_score, 12.5);
  EXPECT_INPUT_ERROR(layout.read(content.At("state_dict")), "it has no 'optimizer'");
}

at::Tensor Count(int64_t classes, const std::vector<int64_t>& labels) {
  return CountTop1AndTop5(-torch::arange(1.0 * classes).expand({std::ssize(labels), -1}),
                          at::tensor(labels));
}

TEST(AccuracyTest, CountsAlsoWithFewClassesOrNoRows) {
  EXPECT_TRUE(Equal(Count(8, {0, 1, 4, 5}), torch::tensor({1, 3}, at::kDouble)));
  EXPECT_TRUE(Equal(Count(2, {0, 1}), torch::tensor({1, 2}, at::kDouble)));
  EXPECT_TRUE(Equal(Count(8, {}), torch::tensor({0, 0}, at::kDouble)));
}

}  // namespace
}  // namespace lockstep
