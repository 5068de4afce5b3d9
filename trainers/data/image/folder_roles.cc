#include "trainers/data/image/folder_roles.h"

#include <algorithm>
#include <regex>

#include "absl/strings/match.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {
namespace {

bool IsOneOf(std::string_view folder, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(
      names, [&](std::string_view name) { return absl::EqualsIgnoreCase(folder, name); });
}

std::string WithoutSplit(const std::string& name) {
  static const std::regex kSplit("train(ing)?|val(id(ation)?)?|test(ing)?", std::regex::icase);
  return std::regex_replace(name, kSplit, "");
}

}  // namespace

std::string TrainingFolder(const std::vector<std::string>& folders) {
  if (std::ranges::binary_search(folders, "train")) return "train";
  const auto is_train = [](const std::string& name) { return SplitIn(name) == Split::kTrain; };
  if (std::ranges::count_if(folders, is_train) != 1) return "";
  const std::string& train = *std::ranges::find_if(folders, is_train);
  const bool all_are_splits = std::ranges::all_of(
      folders, [](const std::string& name) { return SplitIn(name) || HoldsMetadata(name); });
  const bool has_twin = std::ranges::any_of(folders, [&](const std::string& name) {
    return name != train && SplitIn(name) && WithoutSplit(name) == WithoutSplit(train);
  });
  return all_are_splits || has_twin ? train : "";
}

bool HoldsAllImages(std::string_view folder) {
  return IsOneOf(folder, {"images", "imgs", "JPEGImages"});
}

bool HoldsMetadata(std::string_view folder) {
  return IsOneOf(folder, {"annotations", "annotation", "meta", "metadata", "ImageSets"});
}

bool HoldsMasks(std::string_view folder) {
  return IsOneOf(folder, {"masks", "labels", "trimaps", "segmentations", "SegmentationClass",
                          "SegmentationObject"});
}

}  // namespace lockstep
