#include "tools/support/backbone_flags.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "models/vision/families.h"
#include "models/weights/state_dict.h"
#include "models/weights/torch_writer.h"
#include "testing/support/errors.h"
#include "testing/support/files.h"
#include "trainers/cli/command_line.h"

namespace lockstep {
namespace {

TEST(BackboneFlagsTest, LoadsTheNamedFileForEvaluationWithItsOwnNorm) {
  const auto saved = MakeBackbone(FindArchitecture("resnet8_cifar"));
  WriteTorchFile(StateDict(*saved, "trunk."), TestFolder() / "w.pth");
  const CommandLine command_line({"", {&backbone_flags}}, {TestFolder() / "w.pth"});
  const BackboneFile file = BackboneFileFromFlags();
  const auto loaded = LoadBackbone(file, {});
  EXPECT_TRUE(loaded->parameters()[0].equal(saved->parameters()[0]));
  EXPECT_FALSE(loaded->is_training());
  EXPECT_INPUT_ERROR(LoadBackbone(file, {NormKind::kGroup}), "give the --norm");
}

}  // namespace

}  // namespace lockstep
