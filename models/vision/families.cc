#include "models/vision/families.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/io/json.h"

namespace lockstep {

std::vector<const BackboneFamily*> BackboneFamilies() {
  // DINOv3 comes before the ViT, whose landmark it has too.
  return {&ResNetFamily(), &Dinov3Family(), &VitFamily(), &ConvNextFamily(), &EfficientNetFamily()};
}

std::string FamilyNames() {
  return "ResNet, ViT, DINOv2, DINOv3, ConvNeXt, EfficientNet or MobileNetV3";
}

const Architecture* ArchitectureNamed(std::string_view name) {
  const std::string_view plain = absl::StripSuffix(absl::StripSuffix(name, "_encoder"), "_cls");
  for (const BackboneFamily* family : BackboneFamilies()) {
    const auto found = std::ranges::find(family->architectures, plain, &Architecture::name);
    if (found != family->architectures.end()) return &*found;
  }
  return nullptr;
}

const Architecture& FindArchitecture(std::string_view name) {
  if (const Architecture* const found = ArchitectureNamed(name)) return *found;
  std::vector<std::string_view> names;
  for (const BackboneFamily* family : BackboneFamilies()) {
    for (const Architecture& architecture : family->architectures)
      names.push_back(architecture.name);
  }
  throw InputError("the architecture '", name, "' is unknown; choose one of ",
                   absl::StrJoin(names, ", "));
}

Architecture AtImageSize(Architecture architecture, Size size) {
  const int patch = architecture.patch_size;
  for (const int side : {size.height, size.width}) {
    if (side % patch == 0) continue;
    const int below = std::max(1, side / patch) * patch;
    throw InputError("--image_size=", size.Text(), " is no multiple of the ", patch,
                     "-pixel patches of ", architecture.name, "; use ", below, " or ",
                     below + patch, size.is_square() ? "" : absl::StrCat(" for ", side));
  }
  architecture.input = architecture.input.AtSize(size);
  return architecture;
}

Value StoreArchitecture(const Architecture& architecture) {
  return Value::Dict{{kArchitectureFormat.key, kArchitectureFormat.version},
                     {"family", architecture.family->name},
                     {"name", architecture.name},
                     {"settings", architecture.settings},
                     {"input", architecture.input.ToTimm()},
                     {"crop_rounds_down", architecture.input.crop_rounds_down}};
}

Architecture RestoreArchitecture(const Value& stored) {
  kArchitectureFormat.RefuseNewer(stored);
  for (const BackboneFamily* family : BackboneFamilies()) {
    if (family->name != stored.At("family").AsString()) continue;
    Architecture architecture = family->describe(stored.At("settings"));
    architecture.name = stored.At("name").AsString();
    architecture.input = Preprocessing::FromTimm(stored.At("input"));
    architecture.input.crop_rounds_down = stored.At("crop_rounds_down").AsBool();
    return architecture;
  }
  throw InputError("its backbone is a ", stored.At("family").AsString(),
                   ", which this release does not know");
}

}  // namespace lockstep
