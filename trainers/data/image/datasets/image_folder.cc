#include "trainers/data/image/datasets/image_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <memory>
#include <optional>

#include "absl/strings/match.h"
#include "distributed/base/activity.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "distributed/base/progress_bar.h"
#include "trainers/data/tables/unread_formats.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// This is torchvision's list, so that Lockstep numbers a folder's images as torchvision does.
constexpr std::array kExtensions = {".jpg", ".jpeg", ".png",  ".ppm", ".bmp",
                                    ".pgm", ".tif",  ".tiff", ".webp"};

constexpr std::array kUnlistedExtensions = {".jfif", ".jpe", ".pnm", ".gif"};
constexpr std::array kUnreadableExtensions = {".heic", ".avif", ".jp2", ".jxl"};

bool EndsWithAny(std::string_view name, const auto& ends) {
  return std::ranges::any_of(ends,
                             [&](const char* end) { return absl::EndsWithIgnoreCase(name, end); });
}

// Follows links, and calls stat where d_type is unknown. Returns nullopt, with errno set, on
// failure.
std::optional<bool> IsFolder(const dirent& entry, int folder) {
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
  struct stat status{};
  if (fstatat(folder, entry.d_name, &status, 0) != 0) return std::nullopt;
  return S_ISDIR(status.st_mode);
}

// Returns true if root / folder links to a folder that the walk has come through, or to one above.
bool IsLoop(const fs::path& root, const fs::path& folder) {
  std::error_code unreadable;  // ReadFolder reports this error.
  if (folder.empty() || !fs::is_symlink(root / folder, unreadable)) return false;
  const fs::path target = fs::canonical(root / folder, unreadable);
  for (fs::path above = folder; !above.empty() && !unreadable;) {
    above = above.parent_path();
    const fs::path passed = fs::canonical(root / above, unreadable);
    if (std::ranges::mismatch(target, passed).in1 == target.end()) return true;
  }
  return false;
}

// Maps the relative path of each folder at or below root / folder to its entries.
using Tree = std::map<std::string, FolderEntries>;

void Walk(const fs::path& root, const fs::path& folder, Tree& tree, FileStamps& stamps,
          ProgressBar& bar) {
  if (IsLoop(root, folder)) return;
  const FolderEntries& entries = tree[folder] = ReadFolder(root / folder, stamps);
  bar.Advance(std::ssize(entries.images));
  for (const std::string& name : entries.folders) Walk(root, folder / name, tree, stamps, bar);
}

void Append(const std::string& above, const FolderEntries& entries, bool takes_unlisted,
            Catalog& catalog) {
  for (const std::string& name : entries.images) catalog.names.push_back(above + name);
  for (const std::string& name : entries.passed_over) catalog.passed_over.push_back(above + name);
  if (catalog.unread.empty() && !entries.unread.empty()) catalog.unread = above + entries.unread[0];
  for (const std::string& name : entries.unlisted) {
    if (takes_unlisted) {
      catalog.names.push_back(above + name);
    } else {
      catalog.passed_over.push_back(
          above + name +
          ", whose extension torchvision does not list either; a label list can name it");
    }
  }
}

void AppendImages(const fs::path& root, const fs::path& folder, Catalog& catalog,
                  FileStamps& stamps, ProgressBar& bar, bool all_formats) {
  Tree tree;
  Walk(root, folder, tree, stamps, bar);
  const bool takes_unlisted = all_formats || std::ranges::all_of(tree, [](const auto& each) {
                                return each.second.images.empty();
                              });
  for (const auto& [path, entries] : tree)
    Append(path.empty() ? "" : path + "/", entries, takes_unlisted, catalog);
}

}  // namespace

bool IsImageName(std::string_view name) { return EndsWithAny(name, kExtensions); }

bool IsReadableName(std::string_view name) {
  return IsImageName(name) || EndsWithAny(name, kUnlistedExtensions);
}

bool LooksLikeImage(std::string_view name) {
  return IsReadableName(name) || EndsWithAny(name, kUnreadableExtensions);
}

bool IsJunkFile(std::string_view name) {
  return name.starts_with("._") || name == "__MACOSX" || name == ".git" ||
         name == ".ipynb_checkpoints";
}

FolderEntries ReadFolder(const fs::path& folder, FileStamps& stamps) {
  stamps.Add(folder);
  FolderEntries entries;
  // std::filesystem's iterator takes longer to build each path than the kernel takes to list it.
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (stream != nullptr) {
    errno = 0;
    const dirent* const entry = readdir(stream.get());
    if (entry == nullptr) break;
    NoteProgress();
    std::string name = entry->d_name;
    if (name == "." || name == ".." || IsJunkFile(name)) continue;
    const std::optional<bool> is_folder = IsFolder(*entry, dirfd(stream.get()));
    const bool is_image = IsImageName(name);
    if (!is_folder && !is_image) {  // It may be a class. A bad image is reported when it is read.
      entries.passed_over.push_back(
          errno == ENOENT ? name + ", a link that leads nowhere"
                          : absl::StrCat(name, ", which cannot be reached: ", LastSystemError()));
    } else if (EndsWithAny(name, kUnreadableExtensions)) {
      entries.passed_over.push_back(name + ", whose format is not supported");
    } else if (const std::string format = is_image ? "" : UnreadFormat(name);
               !format.empty() && !*is_folder) {
      entries.unread.push_back(absl::StrCat(name, ", ", format));
    } else if (EndsWithAny(name, kUnlistedExtensions) && !*is_folder) {
      entries.unlisted.push_back(name);
    }
    (is_folder.value_or(false) ? entries.folders
     : is_image                ? entries.images
                               : entries.others)
        .push_back(std::move(name));
  }
  if (errno != 0)
    throw InputError("cannot list the folder ", folder.string(), ": ", LastSystemError());
  for (auto* names : {&entries.folders, &entries.images, &entries.unlisted, &entries.others,
                      &entries.passed_over, &entries.unread})
    std::ranges::sort(*names);
  return entries;
}

Catalog ListByClass(const fs::path& root, const std::string& folder, FileStamps& stamps,
                    bool all_formats) {
  Catalog catalog{folder};
  ProgressBar bar("listing images", 0);
  FolderEntries top = ReadFolder(root / folder, stamps);
  for (size_t label = 0; label < top.folders.size(); ++label) {
    AppendImages(root / folder, top.folders[label], catalog, stamps, bar, all_formats);
    catalog.labels.resize(catalog.names.size(), static_cast<int32_t>(label));
  }
  if (catalog.names.empty()) {
    Append("", top, all_formats || top.images.empty(), catalog);
  } else {
    catalog.classes = std::move(top.folders);
    catalog.strays = std::ssize(top.images) + std::ssize(top.unlisted);
    catalog.passed_over.insert(catalog.passed_over.begin(), top.passed_over.begin(),
                               top.passed_over.end());
  }
  return catalog;
}

Catalog ListEverything(const fs::path& root, const std::string& folder, FileStamps& stamps,
                       bool all_formats) {
  Catalog catalog{folder};
  ProgressBar bar("listing images", 0);
  AppendImages(root / folder, "", catalog, stamps, bar, all_formats);
  std::ranges::sort(catalog.names);
  return catalog;
}

}  // namespace lockstep
