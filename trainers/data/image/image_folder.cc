#include "trainers/data/image/image_folder.h"

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/match.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/decode.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// torchvision's list, so that both number a folder's images alike.
constexpr std::array kExtensions = {".jpg", ".jpeg", ".png",  ".ppm", ".bmp",
                                    ".pgm", ".tif",  ".tiff", ".webp"};

bool IsImageName(std::string_view name) {
  return std::ranges::any_of(kExtensions,
                             [&](const char* end) { return absl::EndsWithIgnoreCase(name, end); });
}

bool IsLitter(std::string_view name) {
  return name.starts_with("._") || name == "__MACOSX" || name == ".git" ||
         name == ".ipynb_checkpoints";
}

struct Entries {
  std::vector<std::string> folders;
  std::vector<std::string> images;
};

Entries SortedEntries(const fs::path& folder) {
  Entries entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::string name = entry->path().filename();
    if (IsLitter(name)) continue;
    if (std::error_code dangling; entry->is_directory(dangling)) {
      entries.folders.push_back(std::move(name));
    } else if (IsImageName(name)) {
      entries.images.push_back(std::move(name));
    }
  }
  if (error) throw InputError("cannot list the folder ", folder.string(), ": ", error.message());
  std::ranges::sort(entries.folders);
  std::ranges::sort(entries.images);
  return entries;
}

// The image names in each folder at or below root / folder, by the folder's relative path.
using Tree = std::map<std::string, std::vector<std::string>>;

void Walk(const fs::path& root, const fs::path& folder, Tree& tree) {
  if (fs::is_symlink(root / folder)) {
    for (fs::path above = folder; !above.empty();) {
      above = above.parent_path();
      if (fs::equivalent(root / above, root / folder)) return;  // A loop.
    }
  }
  Entries entries = SortedEntries(root / folder);
  tree[folder] = std::move(entries.images);
  for (const std::string& name : entries.folders) Walk(root, folder / name, tree);
}

void AppendImages(const fs::path& root, const fs::path& folder, std::vector<std::string>& files) {
  Tree tree;
  Walk(root, folder, tree);
  for (const auto& [path, names] : tree) {
    for (const std::string& name : names) files.push_back(path.empty() ? name : path + "/" + name);
  }
}

}  // namespace

ImageFolder ImageFolder::ByClass(const fs::path& root) {
  ImageFolder folder(root);
  Entries top = SortedEntries(root);
  for (size_t label = 0; label < top.folders.size(); ++label) {
    AppendImages(root, top.folders[label], folder.files_);
    folder.labels_.resize(folder.files_.size(), static_cast<int32_t>(label));
  }
  if (folder.files_.empty()) {
    folder.files_ = std::move(top.images);
  } else {
    folder.classes_ = std::move(top.folders);
    folder.stray_images_ = std::ssize(top.images);
  }
  folder.RequireImages();
  return folder;
}

ImageFolder ImageFolder::Everything(const fs::path& root) {
  ImageFolder folder(root);
  AppendImages(root, "", folder.files_);
  std::ranges::sort(folder.files_);
  folder.RequireImages();
  return folder;
}

void ImageFolder::RequireImages() const {
  if (!files_.empty()) return;
  throw InputError("there are no images in ", root_.string(),
                   "; it should hold .jpg or .png files, or a folder of them for each class");
}

void ImageFolder::AdoptClasses(const std::vector<std::string>& classes) {
  std::map<std::string_view, int32_t> numbers;
  for (const std::string& name : classes) numbers.emplace(name, numbers.size());
  for (int32_t& label : labels_) {
    const auto found = numbers.find(classes_[label]);
    if (found == numbers.end()) {
      throw InputError(root_.string(), " has the class '", classes_[label],
                       "', which the training set lacks; rename or remove that folder");
    }
    label = found->second;
  }
  classes_ = classes;
}

void ImageFolder::Read(int64_t index, RgbxImage& image) const {
  ReadImage(root_ / files_[index], image);
}

}  // namespace lockstep
