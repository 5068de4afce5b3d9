#include "trainers/cli/image/view_flags.h"

#include <algorithm>

#include "trainers/cli/command_line.h"

lockstep::FlagGroup view_flags{.heading = "Augmentation. What is not given is as in the recipe",
                               .traits = lockstep::kTrains};

LOCKSTEP_FLAG(
    view_flags, lockstep::NumberList, jitter, {},
    "The colour jitter's brightness, contrast, saturation and hue, such as 0.4,0.4,0.4,0.1.");
LOCKSTEP_FLAG(view_flags, std::optional<double>, grey_prob, std::nullopt,
              "The probability of turning a view grey.");
LOCKSTEP_FLAG(view_flags, std::optional<double>, blur_prob, std::nullopt,
              "The probability of a Gaussian blur.");
LOCKSTEP_FLAG(
    view_flags, std::optional<double>, crop_min, std::nullopt,
    "The least share of an image's area in a random crop. DINO's local crops keep their own.");
LOCKSTEP_FLAG(view_flags, bool, vertical_flip, false, "Turn half of the views upside down.");
LOCKSTEP_FLAG(view_flags, bool, quarter_turns, false,
              "Turn each view by a random multiple of 90 degrees, for images that have no up.");

namespace lockstep {
ViewOverrides ViewOverridesFromFlags() {
  ViewOverrides overrides{.grey_probability = FlagInRange(FLAGS_grey_prob, 0, 1),
                          .blur_probability = FlagInRange(FLAGS_blur_prob, 0, 1),
                          .min_crop_area = FlagInRange(FLAGS_crop_min, 1e-6, 1),
                          .vertical_flip = absl::GetFlag(FLAGS_vertical_flip),
                          .quarter_turns = absl::GetFlag(FLAGS_quarter_turns)};
  const std::vector<double> jitter = absl::GetFlag(FLAGS_jitter).numbers;
  if (jitter.empty()) return overrides;
  if (jitter.size() != 4 || std::ranges::min(jitter) < 0 || std::ranges::max(jitter) > 1 ||
      jitter[3] > 0.5) {
    throw InputError(
        "--jitter=", absl::UnparseFlag(NumberList{jitter}),
        " must list brightness, contrast and saturation from 0 to 1, and hue from 0 to 0.5");
  }
  overrides.jitter = {0.8, jitter[0], jitter[1], jitter[2], jitter[3]};
  return overrides;
}
}  // namespace lockstep
