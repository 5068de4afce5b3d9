#include "models/vision/backbone_file.h"

#include <gtest/gtest.h>

#include "models/vision/families.h"
#include "models/weights/state_dict.h"
#include "models/weights/torch_writer.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

// A file with a small ResNet under each prefix.
std::filesystem::path FileWith(const std::vector<std::string>& prefixes) {
  Value::Dict state;
  for (const std::string& prefix : prefixes) {
    const auto model = MakeBackbone(FindArchitecture("resnet8_cifar"));
    model->AttachHead(std::make_shared<LinearHead>(64, 2, LinearInit::kPyTorch));
    std::ranges::move(StateDict(*model, prefix), std::back_inserter(state));
  }
  WriteTorchFile(Value::Dict{{"state_dict", state}}, TestFolder() / "w.pth");
  return TestFolder() / "w.pth";
}

TEST(BackboneFileTest, PrefersTheNetworkThatWasTrained) {
  EXPECT_EQ(BackboneFile(FileWith({"module.encoder_k.", "module.encoder_q."})).prefix,
            "encoder_q.");
  EXPECT_EQ(BackboneFile(FileWith({"target_net.backbone.", "online_net.backbone."})).prefix,
            "online_net.backbone.");
  EXPECT_EQ(BackboneFile(FileWith({"module."})).prefix, "");
  EXPECT_EQ(BackboneFile(FileWith({"trunk."})).prefix, "trunk.");
  EXPECT_EQ(BackboneFile(FileWith({"encoder_q.", "encoder_k."}), "module.encoder_k").prefix,
            "encoder_k.");
}

TEST(BackboneFileTest, TheBackboneLoadsWithoutItsHead) {
  const BackboneFile file(FileWith({"module.encoder_q."}));
  EXPECT_EQ(file.DetectArchitecture().name, "resnet8_cifar");
  EXPECT_TRUE(file.HasBatchNorm());
  const auto network = MakeBackbone(file.DetectArchitecture());
  network->AttachHead(std::make_shared<LinearHead>(64, 5, LinearInit::kPyTorch));
  file.LoadInto(*network);
  EXPECT_TRUE(network->named_parameters()["conv1.weight"].equal(
      Restore(Value(file.backbone).At("conv1.weight").AsTensor())));
}

TEST(BackboneFileTest, SaysWhatThereIsToChooseFrom) {
  EXPECT_INPUT_ERROR(BackboneFile(FileWith({"a.", "b."})), "under 'a.' and under 'b.'");
  EXPECT_INPUT_ERROR(BackboneFile(FileWith({"a."}), "encoder_q"), "--model_prefix");
  EXPECT_INPUT_ERROR(BackboneFile(FileWith({})), "w.pth: it holds no ResNet");
}

}  // namespace
}  // namespace lockstep
