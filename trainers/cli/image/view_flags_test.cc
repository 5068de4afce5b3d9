#include "trainers/cli/image/view_flags.h"

#include <gtest/gtest.h>

#include "absl/flags/reflection.h"
#include "testing/support/errors.h"
#include "trainers/cli/command_line.h"

namespace lockstep {
namespace {

std::vector<ViewRecipe> Changed(std::vector<ViewRecipe> views,
                                const std::vector<std::string>& arguments) {
  const absl::FlagSaver saver;
  const CommandLine command_line({"", {&view_flags}}, arguments);
  ViewOverridesFromFlags().ApplyTo(views);
  return views;
}

TEST(ViewFlagsTest, ChangeOnlyWhatIsGiven) {
  const ViewRecipe view =
      Changed(MocoV1Views(), {"--jitter=0.1,0.2,0.3,0", "--crop-min", "0.5"})[1];
  EXPECT_EQ(std::tuple(view.jitter.probability, view.jitter.saturation, view.min_crop_area,
                       view.grey_probability),
            std::tuple(1.0, 0.3, 0.5, 0.2));
  EXPECT_EQ(Changed(ProbeViews(), {"--jitter=0.1,0.2,0.3,0"})[0].jitter.probability, 0.8);
  EXPECT_INPUT_ERROR(Changed(ProbeViews(), {"--jitter=0.4"}), "brightness, contrast");
}

}  // namespace
}  // namespace lockstep
