#include "trainers/cli/image/script_flags.h"

#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "testing/support/errors.h"
#include "trainers/cli/image/image_flags.h"

namespace lockstep {
namespace {

ImageOptions Applied(const std::vector<std::string>& arguments) {
  const absl::FlagSaver saver;
  const CommandLine command_line({"", {&image_flags, &dino_flags}}, arguments);
  ProgramOptions options;
  ImageOptions image{.batch_size = {256, command_line.Given("batch_size")}};
  ApplyDinoFlags(command_line, 64, options, image);
  return image;
}

TEST(ScriptFlagsTest, TheBatchIsForEachRankUnlessAnotherIsGiven) {
  EXPECT_EQ(Applied({}).batch_size_per_rank, 64);
  EXPECT_EQ(Applied({"--batch_size_per_gpu", "8"}).batch_size_per_rank, 8);
  EXPECT_EQ(Applied({"-b", "8"}).batch_size_per_rank, std::nullopt);
  EXPECT_INPUT_ERROR(Applied({"-b", "8", "--batch_size_per_gpu=8"}), "keep one");
  EXPECT_EQ(Applied({"--checkpoint_key", "student"}).model_prefix, "student.backbone");
}

}  // namespace
}  // namespace lockstep
