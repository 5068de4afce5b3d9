#include "trainers/cli/image/image_flags.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "testing/support/errors.h"
#include "trainers/cli/command_line.h"

namespace lockstep {
namespace {

ImageOptions ReadImageFlags(const std::vector<std::string>& arguments,
                            ProgramOptions options = {}) {
  const absl::FlagSaver saver;
  CommandLine command_line({"", {&image_flags}}, arguments);
  return ImageOptionsFromFlags(command_line, options, kPlainLayout);
}

TEST(ImageFlagsTest, OptionsKnowWhetherTheyWereGiven) {
  const ImageOptions options = ReadImageFlags({"photos", "--image-size", "224"});
  EXPECT_EQ(options.data.path, "photos");
  EXPECT_TRUE(options.image_size.given);
  EXPECT_FALSE(options.batch_size.given);
}

TEST(ImageFlagsTest, MistakesShowBeforeAnyRankStarts) {
  EXPECT_INPUT_ERROR(ReadImageFlags({"-b8"}, {{.global_batch_size = 8}}), "both given");
  EXPECT_INPUT_ERROR(ReadImageFlags({"--schedule=1.5"}), "whole numbers of epochs");
  const absl::FlagSaver saver;
  ProgramOptions options;
  CommandLine command_line({"", {&image_flags, &knn_flags}}, {"--nn_mem_percent=10"});
  EXPECT_INPUT_ERROR(PretrainingFromFlags(command_line, options, {}), "from 0 to 1");
}

TEST(ImageFlagsTest, FlagsThatChangeNothingAreNamed) {
  const absl::FlagSaver saver;
  ProgramOptions options;
  CommandLine command_line({"", {&image_flags, &knn_flags}},
                           {"--cos", "--schedule=1", "--eval_freq=0", "--knn_t=1", "--num_nn=3"});
  ImageOptionsFromFlags(command_line, options, kPlainLayout);
  EXPECT_THAT(command_line.warnings(),
              testing::ElementsAre("--schedule has no effect with a cosine schedule",
                                   "--num_nn, --knn_t have no effect with --eval_freq=0"));
  EXPECT_INPUT_ERROR(options.check_launch({.local_ranks = 300}), "less than a node's 300 ranks");
}

}  // namespace

}  // namespace lockstep
