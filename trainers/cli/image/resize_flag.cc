#include "trainers/cli/image/resize_flag.h"

#include <optional>
#include <string>
#include <vector>

#include "models/vision/image_size.h"

lockstep::FlagGroup resize_flags{.heading = "The shape of the input"};
LOCKSTEP_FLAG(
    resize_flags, std::string, resize, "",
    "crop, squash or pad: how an image of other proportions gets those of --image_size. By default "
    "as the model was trained, but fine-tuning squashes in place of cropping.");

namespace lockstep {

std::optional<ResizeMode> ResizeFromFlags() {
  if (absl::GetFlag(FLAGS_resize).empty()) return std::nullopt;
  std::vector<std::pair<std::string, ResizeMode>> choices;
  for (const char* name : kResizeNames)
    choices.emplace_back(name, static_cast<ResizeMode>(choices.size()));
  return FlagChoice(FLAGS_resize, choices);
}

}  // namespace lockstep
