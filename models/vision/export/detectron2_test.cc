#include "models/vision/export/detectron2.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(Detectron2Test, RenamesEachKindOfTensor) {
  EXPECT_EQ(Detectron2Name("conv1.weight"), "stem.conv1.weight");
  EXPECT_EQ(Detectron2Name("bn1.running_var"), "stem.conv1.norm.running_var");
  EXPECT_EQ(Detectron2Name("layer3.22.bn3.bias"), "res4.22.conv3.norm.bias");
  EXPECT_EQ(Detectron2Name("layer4.0.downsample.0.weight"), "res5.0.shortcut.weight");
  EXPECT_EQ(Detectron2Name("layer1.0.downsample.1.weight"), "res2.0.shortcut.norm.weight");
}

}  // namespace
}  // namespace lockstep
