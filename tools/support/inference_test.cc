#include "tools/support/inference.h"

#include <gtest/gtest.h>
#include <torch/types.h>

#include "absl/flags/reflection.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"
#include "models/weights/state_dict.h"
#include "models/weights/torch_writer.h"
#include "testing/support/files.h"
#include "tools/support/backbone_flags.h"
#include "trainers/cli/command_line.h"

namespace lockstep {
namespace {

TEST(InferenceTest, ImagesAreReadAsInTrainingUnlessTheFlagsSayOtherwise) {
  WriteTorchFile(StateDict(*MakeBackbone(FindArchitecture("resnet8_cifar"))),
                 TestFolder() / "w.pth");
  const BackboneFile file(
      ModelSource{.weights = {TestFolder() / "w.pth"},
                  .training_flags = Value::Dict{{"bands", Value::List{4, 3, 2}}}});
  const auto bands = [&](const std::vector<std::string>& arguments) {
    const absl::FlagSaver saver;
    const CommandLine command_line({"", {&backbone_flags, &inference_flags}}, arguments);
    EXPECT_EQ(Inference(file).backbone->architecture().input.image_size, Size::Square(32));
    return InferenceData(file).pixels.bands;
  };
  EXPECT_EQ(bands({}), (std::vector{4, 3, 2}));
  EXPECT_EQ(bands({"--bands=1"}), std::vector{1});
}

}  // namespace
}  // namespace lockstep
