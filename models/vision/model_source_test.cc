#include "models/vision/model_source.h"

#include <gtest/gtest.h>

#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

ModelSource Find(const std::string& name) {
  return FindModel(name, {.cache = TestFolder(), .offline = true});
}

ModelSource Folder(std::string_view config) {
  WriteTestFile(TestFolder() / "config.json", config);
  WriteTestFile(TestFolder() / "model.safetensors", "");
  return Find(TestFolder());
}

TEST(ModelSourceTest, OnlyWhatCouldBeAHubNameIsLookedUp) {
  EXPECT_EQ(Find("gone/checkpoint.pth.tar").weights[0], "gone/checkpoint.pth.tar");
  EXPECT_EQ(Find("gone").weights[0], "gone");
  EXPECT_INPUT_ERROR(Find("timm/resnet18.a1_in1k"), "has no config.json of timm/resnet18.a1_in1k");
}

TEST(ModelSourceTest, ARunFolderMeansItsBestModel) {
  EXPECT_INPUT_ERROR(Folder(R"({"trainer": "moco"})"), "has saved no model yet");
  WriteTestFile(TestFolder() / "checkpoint.pth.tar", "");
  EXPECT_EQ(Find(TestFolder()).weights[0].filename(), "checkpoint.pth.tar");
  WriteTestFile(TestFolder() / "model_best.pth.tar", "");
  EXPECT_EQ(Find(TestFolder()).weights[0].filename(), "model_best.pth.tar");
}

TEST(ModelSourceTest, AConfigBringsTheArchitectureAndTheClasses) {
  const ModelSource timm = Folder(
      R"({"architecture": "vit_tiny_patch16_384", "label_names": ["a", "b"], "pretrained_cfg": {"std": [0.5, 0.5, 0.5]}})");
  EXPECT_EQ(timm.architecture.value().name, "vit_tiny_patch16_384");
  EXPECT_EQ(timm.architecture.value().input.normalization.std[0], 0.5);
  EXPECT_EQ(timm.classes, (std::vector<std::string>{"a", "b"}));
  EXPECT_EQ(Folder(R"({"model_type": "resnet"})").architecture.value().name, "resnet50");
}

TEST(ModelSourceTest, RefusesByNameWhatIsNotComputed) {
  EXPECT_INPUT_ERROR(Folder(R"({"model_type": "bert", "vocab_size": 9})"), "it is a text model");
  EXPECT_INPUT_ERROR(Folder(R"({"architecture": "resnetblur18"})"),
                     "\"resnetblur18\", is not supported");
  EXPECT_INPUT_ERROR(Folder(R"({"model_type": "vit", "hidden_act": "quick_gelu"})"), "hidden_act");
  EXPECT_INPUT_ERROR(Folder(R"({"model_type": "resnet", "downsample_in_bottleneck": true})"),
                     "downsample_in_bottleneck");
  EXPECT_INPUT_ERROR(Folder(R"({"architecture": "vit_base_patch16_224", "global_pool": "map"})"),
                     "global_pool");
  EXPECT_INPUT_ERROR(Folder(R"({"model_type": "vit", "lockstep_format_version": 2})"),
                     "version is 2");
}

}  // namespace
}  // namespace lockstep
