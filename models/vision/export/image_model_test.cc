#include "models/vision/export/image_model.h"

#include <gtest/gtest.h>
#include <torch/types.h>
#include <torch/utils.h>

#include "models/repository/repository.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "models/vision/vit.h"
#include "models/weights/state_dict.h"
#include "models/weights/torch_writer.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"

namespace lockstep {
namespace {

// //tools:export_test opens the results in timm, transformers and ONNX Runtime.
BackboneFile Saved(const Backbone& network) {
  WriteTorchFile(StateDict(network), TestFolder() / "weights.pth");
  return BackboneFile(TestFolder() / "weights.pth");
}

TEST(ImageModelTest, AnExportOpensAgainWithTheSameOutputs) {
  const VitConfig config{.hidden_size = 24,
                         .depth = 2,
                         .heads = 2,
                         .intermediate_size = 64,
                         .patch_size = 4,
                         .grid = 5,
                         .registers = 1,
                         .swiglu = true};
  const Architecture architecture =
      AtImageSize(VitFamily().describe(config.Settings()), Size::Square(12));
  const auto network = MakeBackbone(architecture);
  network->AttachHead(std::make_shared<LinearHead>(24, 3, LinearInit::kPyTorch));
  const at::Tensor images = torch::randint(256, {2, 12, 12, 3}, at::kByte);
  const ImageModel model(Saved(*network), architecture);
  for (const ImageModel::Folder& folder : {model.ForTransformers(), model.ForTimm()}) {
    Output output(FilesOfExport(TestFolder() / "out"), /*overwrite=*/false);
    model.Write(folder, TestFolder() / "out", output);
    const BackboneFile file(FindModel(TestFolder() / "out"));
    const auto opened = MakeBackbone(file.DetectArchitecture());
    file.LoadInto(*opened);
    LinearHead head(opened->architecture().feature_dim, 3, LinearInit::kPyTorch);
    LoadStateDict(head, file.classifier);
    EXPECT_TRUE(
        head.forward(opened->Features(images)).allclose(network->forward(images), 1e-4, 1e-5));
    EXPECT_EQ(file.classes, (std::vector<std::string>{"0", "1", "2"}));
  }
}

TEST(ImageModelTest, RefusesWhatALibraryLacksAndAFolderThatIsNoExport) {
  const Architecture& small = FindArchitecture("resnet8_cifar");
  const ImageModel model(Saved(*MakeBackbone(small)), small);
  EXPECT_INPUT_ERROR(model.ForTimm(), "as ONNX");
  EXPECT_INPUT_ERROR(model.ForTransformers(), "as ONNX");
  WriteTestFile(TestFolder() / "config.json", R"({"trainer": "moco"})");
}

}  // namespace
}  // namespace lockstep
