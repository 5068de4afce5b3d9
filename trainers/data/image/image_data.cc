#include "trainers/data/image/image_data.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "trainers/data/fingerprint.h"
#include "trainers/data/image/demo_images.h"
#include "trainers/data/image/image_files.h"
#include "trainers/data/image/image_folder.h"

namespace lockstep {
namespace {

void WarnOfOddLayout(const Catalog& catalog, const std::filesystem::path& path,
                     std::vector<std::string>& warnings) {
  if (catalog.strays > 0) {
    warnings.push_back(absl::StrCat(catalog.strays, " images lie beside the class folders in ",
                                    path.string(), ", and are left out"));
  }
  std::vector<bool> used(catalog.classes.size());
  for (const int32_t label : catalog.labels) used[label] = true;
  for (size_t label = 0; label < used.size(); ++label) {
    const std::string& name = catalog.classes[label];
    const std::string where = (path / name).string();
    if (!used[label]) warnings.push_back(where + " has no images, and still counts as a class");
    if (absl::EqualsIgnoreCase(name, "train") && name != "train") {
      warnings.push_back(where + " is taken for a class; the splits must be named train and val");
    }
  }
}

}  // namespace

Listing ListImageData(const std::filesystem::path& root, bool with_val) {
  std::error_code error;
  if (!std::filesystem::is_directory(root, error)) {
    throw InputError("the data folder ", root.string(),
                     error ? " cannot be opened: " + error.message() : " is a file",
                     "; name the folder that holds train/, or a folder of images");
  }
  Listing listing;
  listing.witnesses.Add(root);
  const auto list = [&](const std::string& folder) {
    Catalog catalog = ListByClass(root, folder, listing.witnesses);
    if (catalog.names.empty()) {
      throw InputError("there are no images in ", (root / folder).string(),
                       "; it should hold .jpg or .png files, or a folder of them for each class");
    }
    WarnOfOddLayout(catalog, root / folder, listing.warnings);
    return catalog;
  };
  const bool split = std::filesystem::is_directory(root / "train", error);
  listing.train = list(split ? "train" : "");
  if (!with_val || !split || listing.train.classes.empty() ||
      !std::filesystem::is_directory(root / "val", error)) {
    return listing;
  }
  listing.val = list("val");
  if (listing.val.classes.empty()) {
    listing.warnings.push_back((root / "val").string() +
                               " has no class folders, so it is not used");
    listing.val = {};
  }
  return listing;
}

ImageData OpenImageData(const std::filesystem::path& root, Listing listing,
                        const std::vector<std::string>& classes) {
  if (!classes.empty() && !listing.train.classes.empty()) listing.train.AdoptClasses(classes, root);
  ImageData data{std::make_shared<ImageFiles>(root, std::move(listing.train)), nullptr,
                 listing.warnings};
  if (listing.val.names.empty()) return data;
  listing.val.AdoptClasses(data.train->classes(), root);
  data.val = std::make_shared<ImageFiles>(root, std::move(listing.val));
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
