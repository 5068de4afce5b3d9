#include "trainers/data/image/split_folder.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/datasets/image_folder.h"
#include "trainers/data/image/folder_roles.h"
#include "trainers/data/image/shards/shard_index.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// Returns the classes that have images.
Names UsedClasses(const Catalog& catalog) {
  Names used;
  for (const int32_t label : std::set(catalog.labels.begin(), catalog.labels.end()))
    used.push_back(catalog.classes[label]);
  return used;
}

// Returns the subfolder that stands for the whole, or "". Archives often unpack to train/train/.
std::string InnerFolder(const std::string& folder, const Catalog& catalog) {
  Names used = UsedClasses(catalog);
  if (catalog.strays > 0 || used.empty()) return "";
  if (used.size() == 1 && !folder.empty() &&
      (used[0] == fs::path(folder).filename() ||
       (SplitIn(used[0]) && SplitIn(used[0]) == SplitIn(folder))))
    return used[0];
  std::erase_if(used,
                [](const std::string& name) { return HoldsMetadata(name) || HoldsMasks(name); });
  return used.size() == 1 && HoldsAllImages(used[0]) ? used[0] : "";
}

// Throws InputError if some of the folders are parts of a data set, and no classes.
void RequireClasses(const fs::path& folder, const Catalog& catalog) {
  const Names used = UsedClasses(catalog);
  const bool all_are_splits =
      std::ranges::all_of(used, [](const std::string& name) { return SplitIn(name).has_value(); });
  for (const std::string& name : used) {
    if (!HoldsAllImages(name) && !HoldsMetadata(name) &&
        !(all_are_splits && SplitIn(name) == Split::kTrain))
      continue;
    throw InputError(
        (folder / name).string(),
        " is named as a part of a data set, and not as a class; name the folder or the list "
        "that has the classes, or rename this one if it is a class");
  }
}

Catalog ListShardsIn(const fs::path& root, const std::string& folder, const ListContext& context) {
  Names shards = ReadFolder(root / folder, context.stamps).others;
  for (std::string& shard : shards) shard = fs::path(folder) / shard;
  std::erase_if(shards, std::not_fn(IsShardName));
  Catalog catalog = ListShards(root, shards, context);
  catalog.folder = folder;
  return catalog;
}

}  // namespace

bool IsShardName(std::string_view name) {
  return name.ends_with(".tar") || name.ends_with(".tar.gz") || name.ends_with(".tgz");
}

Catalog ListSplitFolder(const fs::path& root, const std::string& folder, bool needs_labels,
                        const ListContext& context) {
  const fs::path path = folder.empty() ? root : root / folder;
  const auto warn = [&](const fs::path& subject, std::string_view what) {
    context.warnings.push_back(absl::StrCat(subject.string(), what));
  };
  const bool all_formats = context.options.all_formats;
  Catalog catalog = ListByClass(root, folder, context.stamps, all_formats);
  if (catalog.names.empty() && !folder.empty()) {
    Catalog shards = ListShardsIn(root, folder, context);
    shards.unread = catalog.unread;
    return shards;
  }
  if (const std::string inner = InnerFolder(folder, catalog); !inner.empty()) {
    for (const std::string& name : UsedClasses(catalog)) {
      if (name != inner)
        warn(path / name,
             " is no class, and is left out; the images are in " + (path / inner).string());
    }
    return ListSplitFolder(root, fs::path(folder) / inner, needs_labels, context);
  }

  catalog.DropEmptyClasses(
      [](const std::string& name) { return HoldsMetadata(name) || HoldsAllImages(name); });
  const bool is_one_set = catalog.strays > 0 && folder.empty() && !needs_labels;
  if (is_one_set ||
      !context.Try([&] { RequireClasses(path, catalog); }, "The images are taken without labels"))
    catalog = ListEverything(root, folder, context.stamps, all_formats);
  catalog.reading = absl::StrCat(
      catalog.classes.empty() ? "the images in " : "the class folders of ", path.string());

  if (catalog.strays > 0)
    warn(path, absl::StrCat(" has ", catalog.strays,
                            " images beside its class folders, which are left out"));
  const Names used = UsedClasses(catalog);
  for (const std::string& name : catalog.classes) {
    if (!std::ranges::binary_search(used, name))
      warn(path / name, " has no images, and still counts as a class");
    if (absl::EqualsIgnoreCase(name, "train") && name != "train")
      warn(path / name, " is taken for a class; the splits must be named train and val");
  }
  if (catalog.classes.size() == 1 && folder.empty() &&
      (needs_labels || fs::is_directory(path / catalog.classes[0] / "train")))
    warn(path / catalog.classes[0],
         " is taken for the only class; if it holds the data set, name it instead");
  return catalog;
}

}  // namespace lockstep
