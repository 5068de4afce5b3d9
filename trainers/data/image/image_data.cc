#include "trainers/data/image/image_data.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "trainers/data/fingerprint.h"
#include "trainers/data/image/demo_images.h"
#include "trainers/data/image/image_folder.h"

namespace lockstep {
namespace {

void WarnOfOddLayout(const ImageFolder& folder, const std::filesystem::path& path,
                     std::vector<std::string>& warnings) {
  if (folder.stray_images() > 0) {
    warnings.push_back(absl::StrCat(folder.stray_images(),
                                    " images lie beside the class folders in ", path.string(),
                                    ", and are left out"));
  }
  std::vector<bool> used(folder.classes().size());
  for (int64_t i = 0; !used.empty() && i < folder.size(); ++i) used[folder.label(i)] = true;
  for (size_t label = 0; label < used.size(); ++label) {
    const std::string& name = folder.classes()[label];
    const std::string where = (path / name).string();
    if (!used[label]) warnings.push_back(where + " has no images, and still counts as a class");
    if (absl::EqualsIgnoreCase(name, "train") && name != "train") {
      warnings.push_back(where + " is taken for a class; the splits must be named train and val");
    }
  }
}

}  // namespace

ImageData OpenImageData(const std::filesystem::path& root, bool with_val,
                        const std::vector<std::string>& classes) {
  std::error_code error;
  if (!std::filesystem::is_directory(root, error)) {
    throw InputError("the data folder ", root.string(),
                     error ? " cannot be opened: " + error.message() : " is a file",
                     "; name the folder that holds train/, or a folder of images");
  }
  ImageData data;
  const auto open = [&](const std::filesystem::path& path) {
    auto folder = std::make_shared<ImageFolder>(ImageFolder::ByClass(path));
    WarnOfOddLayout(*folder, path, data.warnings);
    return folder;
  };
  const bool split = std::filesystem::is_directory(root / "train", error);
  const auto train = open(split ? root / "train" : root);
  if (!classes.empty() && !train->classes().empty()) train->AdoptClasses(classes);
  data.train = train;
  if (!with_val || !split || data.train->classes().empty() ||
      !std::filesystem::is_directory(root / "val", error)) {
    return data;
  }
  const auto val = open(root / "val");
  if (val->classes().empty()) {
    data.warnings.push_back((root / "val").string() + " has no class folders, so it is not used");
  } else {
    val->AdoptClasses(data.train->classes());
    data.val = val;
  }
  return data;
}

ImageData DemoImageData() {
  return {std::make_shared<DemoImages>(1536, 0), std::make_shared<DemoImages>(384, 1)};
}

std::string Fingerprint(const ImageSource& source) {
  Fingerprinter fingerprint;
  for (int64_t i = 0; i < source.size(); ++i)
    fingerprint.Add(absl::StrCat(source.name(i), "/", source.label(i), "/"));
  return fingerprint.Text();
}

}  // namespace lockstep
