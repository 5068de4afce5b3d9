#include "models/vision/architecture.h"

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"

namespace lockstep {

std::span<const Architecture> Architectures() {
  static const std::vector<Architecture> kAll = {
      {"resnet18", {2, 2, 2, 2}},
      {"resnet34", {3, 4, 6, 3}},
      {"resnet50", {3, 4, 6, 3}, true},
      {"resnet101", {3, 4, 23, 3}, true},
      {"resnet152", {3, 8, 36, 3}, true},
      {"resnext50_32x4d", {3, 4, 6, 3}, true, 32, 4},
      {"resnext101_32x8d", {3, 4, 23, 3}, true, 32, 8},
      {"resnext101_64x4d", {3, 4, 23, 3}, true, 64, 4},
      {"wide_resnet50_2", {3, 4, 6, 3}, true, 1, 128},
      {"wide_resnet101_2", {3, 4, 23, 3}, true, 1, 128},
      {.name = "resnet50w2x", .depths = {3, 4, 6, 3}, .bottleneck = true, .width = 128},
      {.name = "resnet18_cifar", .depths = {2, 2, 2, 2}, .small_stem = true},
      {.name = "resnet8_cifar", .depths = {1, 1, 1}, .width = 16, .small_stem = true},
  };
  return kAll;
}

const Architecture& FindArchitecture(std::string_view name) {
  const std::string_view plain = absl::StripSuffix(absl::StripSuffix(name, "_encoder"), "_cls");
  std::vector<std::string_view> names;
  for (const Architecture& architecture : Architectures()) {
    if (architecture.name == plain) return architecture;
    names.push_back(architecture.name);
  }
  throw InputError("the architecture '", name, "' is unknown; choose one of ",
                   absl::StrJoin(names, ", "));
}

}  // namespace lockstep
