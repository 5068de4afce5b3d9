#include "trainers/vision/eval/features.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "models/vision/families.h"
#include "testing/support/tensors.h"
#include "trainers/data/image/datasets/demo_images.h"

namespace lockstep {
namespace {

TEST(FeaturesTest, RowsFollowTheSamplesWhateverTheBatchSize) {
  const DemoImages images(10, 0);
  const auto backbone = MakeBackbone(AtImageSize(FindArchitecture("resnet8_cifar"), {16, 16}));
  backbone->eval();
  std::vector<BadImage> bad;
  const at::Tensor all = Embedder{*backbone, 2, 4}.Embed(images, SamplesIn({0, 10}), bad);
  const Embedder one_by_one{*backbone, 0, 1};
  EXPECT_TRUE(Close(one_by_one.Embed(images, {9, 2}, bad), at::stack({all[9], all[2]}), 1e-5));
  EXPECT_EQ(one_by_one.Embed(images, {}, bad).sizes(), at::IntArrayRef({0, 64}));
  EXPECT_TRUE(Equal(LabelsOf(images, {9, 2}, c10::kCPU), torch::tensor({3, 2})));
}

}  // namespace
}  // namespace lockstep
