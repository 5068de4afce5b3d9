#include "trainers/data/image/image_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <memory>

#include "absl/strings/match.h"
#include "distributed/base/activity.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "distributed/base/progress_bar.h"
namespace lockstep {
namespace {

namespace fs = std::filesystem;

// torchvision's list, so that both number a folder's images alike.
constexpr std::array kExtensions = {".jpg", ".jpeg", ".png",  ".ppm", ".bmp",
                                    ".pgm", ".tif",  ".tiff", ".webp"};

constexpr std::array kOtherExtensions = {".jfif", ".jpe",  ".pnm", ".gif",
                                         ".heic", ".avif", ".jp2", ".jxl"};

bool EndsWithAny(std::string_view name, const auto& ends) {
  return std::ranges::any_of(ends,
                             [&](const char* end) { return absl::EndsWithIgnoreCase(name, end); });
}

enum class Kind { kFile, kFolder, kBrokenLink };

// Links are followed. Some file systems do not say what an entry is.
Kind KindOf(const dirent& entry, int folder) {
  if (entry.d_type == DT_DIR) return Kind::kFolder;
  if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return Kind::kFile;
  struct stat status{};
  if (fstatat(folder, entry.d_name, &status, 0) == 0)
    return S_ISDIR(status.st_mode) ? Kind::kFolder : Kind::kFile;
  const bool is_link =
      fstatat(folder, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode);
  return is_link ? Kind::kBrokenLink : Kind::kFile;
}

// What is in each folder at or below root / folder, by the folder's relative path.
using Tree = std::map<std::string, FolderEntries>;

void Walk(const fs::path& root, const fs::path& folder, Tree& tree, Witnesses& witnesses,
          ProgressBar& bar) {
  if (fs::is_symlink(root / folder)) {
    for (fs::path above = folder; !above.empty();) {
      above = above.parent_path();
      if (fs::equivalent(root / above, root / folder)) return;  // A loop.
    }
  }
  const FolderEntries& entries = tree[folder] = ReadFolder(root / folder, witnesses);
  bar.Advance(std::ssize(entries.images));
  for (const std::string& name : entries.folders) Walk(root, folder / name, tree, witnesses, bar);
}

void AppendImages(const fs::path& root, const fs::path& folder, Catalog& catalog,
                  Witnesses& witnesses, ProgressBar& bar) {
  Tree tree;
  Walk(root, folder, tree, witnesses, bar);
  for (const auto& [path, entries] : tree) {
    const std::string above = path.empty() ? "" : path + "/";
    for (const std::string& name : entries.images) catalog.names.push_back(above + name);
    for (const std::string& name : entries.passed_over) catalog.passed_over.push_back(above + name);
  }
}

}  // namespace

bool IsImageName(std::string_view name) { return EndsWithAny(name, kExtensions); }

bool LooksLikeImage(std::string_view name) {
  return IsImageName(name) || EndsWithAny(name, kOtherExtensions);
}

bool IsLitter(std::string_view name) {
  return name.starts_with("._") || name == "__MACOSX" || name == ".git" ||
         name == ".ipynb_checkpoints";
}

FolderEntries ReadFolder(const fs::path& folder, Witnesses& witnesses) {
  witnesses.Add(folder);
  FolderEntries entries;
  // Not std::filesystem's iterator, which takes longer to build each path than the kernel to list
  // it.
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (stream != nullptr) {
    errno = 0;
    const dirent* const entry = readdir(stream.get());
    if (entry == nullptr) break;
    NoteProgress();
    std::string name = entry->d_name;
    if (name == "." || name == ".." || IsLitter(name)) continue;
    const Kind kind = KindOf(*entry, dirfd(stream.get()));
    const bool is_image = IsImageName(name);
    if (!is_image && kind == Kind::kBrokenLink) {
      entries.passed_over.push_back(name + ", a link that leads nowhere");
    } else if (!is_image && EndsWithAny(name, kOtherExtensions)) {
      entries.passed_over.push_back(name + ", whose extension torchvision does not list either");
    }
    (kind == Kind::kFolder ? entries.folders
     : is_image            ? entries.images
                           : entries.others)
        .push_back(std::move(name));
  }
  if (errno != 0)
    throw InputError("cannot list the folder ", folder.string(), ": ", LastSystemError());
  for (auto* names : {&entries.folders, &entries.images, &entries.others, &entries.passed_over})
    std::ranges::sort(*names);
  return entries;
}

Catalog ListByClass(const fs::path& root, const std::string& folder, Witnesses& witnesses) {
  Catalog catalog{folder};
  ProgressBar bar("listing images", 0);
  FolderEntries top = ReadFolder(root / folder, witnesses);
  catalog.passed_over = top.passed_over;
  for (size_t label = 0; label < top.folders.size(); ++label) {
    AppendImages(root / folder, top.folders[label], catalog, witnesses, bar);
    catalog.labels.resize(catalog.names.size(), static_cast<int32_t>(label));
  }
  if (catalog.names.empty()) {
    catalog.names = std::move(top.images);
  } else {
    catalog.classes = std::move(top.folders);
    catalog.strays = std::ssize(top.images);
  }
  return catalog;
}

Catalog ListEverything(const fs::path& root, const std::string& folder, Witnesses& witnesses) {
  Catalog catalog{folder};
  ProgressBar bar("listing images", 0);
  AppendImages(root / folder, "", catalog, witnesses, bar);
  std::ranges::sort(catalog.names);
  return catalog;
}

}  // namespace lockstep
