#include "models/vision/resnet_names.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

std::string Renamed(const std::vector<std::string>& names) {
  Value::Dict state;
  for (const std::string& name : names) state.emplace_back(name, Value());
  RenameResNetTensors(state);
  std::string all;
  for (const auto& [name, value] : state) all += name.AsString() + " ";
  return all;
}

TEST(ResNetNamesTest, ReadsASequential) {
  EXPECT_EQ(
      Renamed({"b.0.weight", "b.1.bias", "b.4.0.conv1.weight", "b.7.1.bn2.bias", "head.0.weight"}),
      "b.conv1.weight b.bn1.bias b.layer1.0.conv1.weight b.layer4.1.bn2.bias head.0.weight ");
  EXPECT_EQ(Renamed({"conv1.weight", "layer4.0.conv1.weight"}),
            "conv1.weight layer4.0.conv1.weight ");
}

TEST(ResNetNamesTest, ReadsTransformersLayout) {
  EXPECT_EQ(
      Renamed({"r.embedder.embedder.convolution.weight",
               "r.encoder.stages.1.layers.0.shortcut.normalization.bias",
               "r.encoder.stages.2.layers.22.layer.2.convolution.weight", "classifier.1.bias"}),
      "r.conv1.weight r.layer2.0.downsample.1.bias r.layer3.22.conv3.weight classifier.1.bias ");
}

}  // namespace
}  // namespace lockstep
