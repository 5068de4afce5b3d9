#include "models/vision/resnet.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/vision/families.h"
#include "testing/support/tensors.h"

namespace lockstep {
namespace {

// //testing/parity:resnet_test holds names, initial values and outputs to torchvision's.
TEST(ResNetTest, HasThePublishedParameterCount) {
  const auto model = MakeBackbone(FindArchitecture("resnet18"));
  model->AttachHead(std::make_shared<LinearHead>(512, 1000, LinearInit::kPyTorch));
  int64_t count = 0;
  for (const at::Tensor& parameter : model->parameters()) count += parameter.numel();
  EXPECT_EQ(count, 11'689'512);
}

TEST(ResNetTest, WeightsAndTheirGradientsAreChannelsLast) {
  const auto model = MakeBackbone(FindArchitecture("resnet8_cifar"));
  const at::Tensor features = model->forward(torch::randint(256, {2, 9, 7, 3}, at::kByte));
  EXPECT_EQ(features.sizes(), at::IntArrayRef({2, 64}));
  features.sum().backward();
  const at::Tensor weight = model->named_parameters()["layer2.0.conv1.weight"];
  EXPECT_TRUE(weight.is_contiguous(at::MemoryFormat::ChannelsLast));
  EXPECT_EQ(weight.grad().strides(), weight.strides());
}

TEST(ResNetTest, NormalisesPixelsAsItsArchitectureSays) {
  Architecture shifted = FindArchitecture("resnet8_cifar");
  for (double& mean : shifted.input.normalization.mean) mean += 50.0 / 255;
  const auto features = [](const Architecture& architecture, int offset) {
    torch::manual_seed(0);
    const auto model = MakeBackbone(architecture);
    model->eval();
    return model->Features(torch::randint(200, {2, 8, 8, 3}, at::kByte) + offset);
  };
  EXPECT_TRUE(Close(features(shifted, 50), features(FindArchitecture("resnet8_cifar"), 0), 1e-5));
}

}  // namespace
}  // namespace lockstep
