#include "models/vision/stated_architecture.h"

#include <algorithm>
#include <array>
#include <regex>

#include "absl/strings/ascii.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/format_version.h"
#include "models/vision/families.h"
#include "models/vision/image_size.h"

namespace lockstep {
namespace {

// timm's default weights for these networks take another input than the architecture states.
struct TimmInput {
  std::string_view name;
  int side;
  double crop_fraction;
};
constexpr std::array<TimmInput, 18> kTimmInputs = {{{"convnext_nano", 224, 0.95},
                                                    {"convnext_tiny", 224, 0.95},
                                                    {"convnext_small", 224, 0.95},
                                                    {"convnextv2_huge", 384, 1},
                                                    {"efficientnet_b1", 240, 0.9},
                                                    {"efficientnet_b2", 256, 0.875},
                                                    {"efficientnet_b3", 288, 0.875},
                                                    {"efficientnet_b4", 320, 0.875},
                                                    {"efficientnet_b5", 448, 1},
                                                    {"efficientnet_b6", 528, 0.942},
                                                    {"efficientnet_b7", 600, 0.949},
                                                    {"tf_efficientnet_b1", 240, 0.882},
                                                    {"tf_efficientnet_b2", 260, 0.89},
                                                    {"tf_efficientnet_b3", 300, 0.904},
                                                    {"tf_efficientnet_b4", 380, 0.922},
                                                    {"tf_efficientnet_b5", 456, 0.934},
                                                    {"tf_efficientnet_b6", 528, 0.942},
                                                    {"tf_efficientnet_b7", 600, 0.949}}};

}  // namespace

StatedArchitecture::StatedArchitecture(const Value& content) {
  const Value* const stated = content.Find("arch");
  if (stated == nullptr || stated->If<std::string>() == nullptr ||
      content.Find(kRunStateKey) != nullptr)
    return;
  // timm's names may have a source and a tag, as in "hf_hub:timm/resnet18.a1_in1k".
  name = absl::AsciiStrToLower(stated->AsString().substr(stated->AsString().rfind('/') + 1));
  name = name.substr(0, name.find('.'));
  known = ArchitectureNamed(name);
  is_from_timm = known != nullptr && content.Find("version") != nullptr;
}

// Some programs put their method's or their model's class there, which says nothing.
void StatedArchitecture::RequireSupported() const {
  static const std::regex kVariant(
      R"(res(net|next|nest)[a-z_]*\d|res2net|efficientnet|mobilenetv|convnext\w*_|^(vit|deit|beit|eva|flexivit)\w*_)");
  if (known != nullptr || !std::regex_search(name.substr(0, 200), kVariant)) return;
  throw InputError("its arch is ", Excerpt(name),
                   ", which is not supported; if it is a supported network by another name, save "
                   "its state_dict by itself");
}

void StatedArchitecture::ApplyTimmDefaults(Preprocessing& input) const {
  const bool is_resnet = known->family == &ResNetFamily();
  if (!is_resnet && known->family != &VitFamily()) {
    if (const auto* listed = std::ranges::find(kTimmInputs, name, &TimmInput::name);
        listed != kTimmInputs.end()) {
      input.image_size = Size::Square(listed->side);
      input.crop_fraction = listed->crop_fraction;
      if (listed->crop_fraction == 1) input.resize = ResizeMode::kSquash;
    }
    if (name == "efficientnet_b1") input.normalization = kHalfAndHalf;
    if (name == "mobilenetv3_large_075") input.bicubic = false;
    return;
  }
  const bool keeps_torchvisions = name == "resnext101_32x8d" || name == "wide_resnet101_2";
  input.bicubic = !keeps_torchvisions;
  input.crop_fraction = !is_resnet ? (name.ends_with("_224") ? 0.9 : 1)
                        : keeps_torchvisions || name == "wide_resnet50_2" ? 0.875
                                                                          : 0.95;
  if (IsSmall(input.image_size)) input.crop_fraction.reset();
  // The ViTs whose default weights are Google's take 0.5, and those from DINO ImageNet's values.
  if (name.starts_with("vit_") && !name.ends_with("dinov2") && name != "vit_small_patch8_224")
    input.normalization = kHalfAndHalf;
}

}  // namespace lockstep
