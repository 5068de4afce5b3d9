#include "trainers/cli/image/data_flags.h"

#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "testing/support/errors.h"
#include "trainers/cli/command_line.h"

namespace lockstep {
namespace {

PixelOptions Read(const std::vector<std::string>& arguments) {
  const absl::FlagSaver saver;
  const CommandLine command_line({"", {&data_flags}}, arguments);
  return DataRequestFromFlags("photos").pixels;
}

TEST(DataFlagsTest, TakesARangeAndBands) {
  const PixelOptions options = Read({"--pixel_range", "-1000,1000", "--bands=4,3,2"});
  EXPECT_EQ(options.pixel_range.value().low, -1000);
  EXPECT_EQ(options.bands, (std::vector{4, 3, 2}));
  for (const char* flag : {"--pixel_range=5", "--pixel_range=5,5", "--bands=0,1,2", "--bands=1,2"})
    EXPECT_INPUT_ERROR(Read({flag}), "must give");
}

}  // namespace
}  // namespace lockstep
