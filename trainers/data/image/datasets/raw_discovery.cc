#include "trainers/data/image/datasets/raw_discovery.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/datasets/image_folder.h"
#include "trainers/data/image/datasets/raw_images.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

// Returns those of `names` that contain `part`, as paths below `folder`.
Names With(const Names& names, std::string_view part, const fs::path& folder = {}) {
  Names found;
  for (const std::string& name : names) {
    if (absl::StrContains(name, part)) found.push_back(folder / name);
  }
  return found;
}

bool Search(const fs::path& root, const fs::path& folder, int depth, bool with_val,
            const ListContext& context, Listing& listing) {
  const FolderEntries entries = ReadFolder(root / folder, context.stamps);
  const auto has = [&](const char* name) {
    return std::ranges::binary_search(entries.others, name);
  };
  const auto first = [&](std::initializer_list<const char*> parts) {
    for (const char* part : parts) {
      if (const Names found = With(entries.others, part, folder); !found.empty()) return found[0];
    }
    return std::string();
  };
  FileStamps& stamps = context.stamps;
  if (has("data_batch_1.bin") || (has("train.bin") && has("test.bin"))) {
    const bool ten = has("data_batch_1.bin");
    const auto list = [&](const Names& files) {
      return ListCifar(root, files, ten ? 1 : 2,
                       folder / (ten ? "batches.meta.txt" : "fine_label_names.txt"), stamps);
    };
    Names batches = With(entries.others, ten ? "data_batch_" : "train.bin", folder);
    std::erase_if(batches, [](const std::string& name) { return !name.ends_with(".bin"); });
    listing.train = list(batches);
    if (const char* test = ten ? "test_batch.bin" : "test.bin";
        with_val && !listing.train.classes.empty() && has(test))
      context.Try([&] { listing.val = list({folder / test}); }, kValidationIsLeftOut);
  } else if (const std::string images = first({"train-images-idx3", "train-images.idx3"});
             !images.empty()) {
    const std::string prefix =
        images.substr(0, images.rfind("train-images"));  // EMNIST's files have a prefix.
    const auto sibling = [&](const std::string& start) {
      const Names found = With(With(entries.others, "idx", folder), prefix + start);
      return found.empty() ? "" : found[0];
    };
    listing.train = ListIdx(root, images, sibling("train-labels"), stamps);
    const std::string test = sibling("t10k-images").empty() ? "test" : "t10k";
    if (with_val && !listing.train.classes.empty() && !sibling(test + "-images").empty())
      context.Try(
          [&] {
            listing.val =
                ListIdx(root, sibling(test + "-images"), sibling(test + "-labels"), stamps);
          },
          kValidationIsLeftOut);
  } else if (has("data_batch_1") || (has("train") && has("meta"))) {
    throw InputError((root / folder).string(),
                     " holds CIFAR's Python version; download its binary version instead");
  } else {
    // Only known subfolders are searched, as searching every class folder would be slow.
    if (depth == 0 || std::ranges::binary_search(entries.folders, "train")) return false;
    Names inner = entries.folders;
    std::erase_if(inner, [](const std::string& name) {
      return name != "raw" && !name.starts_with("cifar-10") && !name.ends_with("MNIST");
    });
    std::ranges::stable_partition(inner, [](const std::string& name) {
      return !name.ends_with("-py") && !name.ends_with("-python");
    });
    return std::ranges::any_of(inner, [&](const std::string& name) {
      return Search(root, folder / name, depth - 1, with_val, context, listing);
    });
  }
  listing.train.folder = "train";
  listing.val.folder = "test";
  listing.val_split = "test";
  for (Catalog* catalog : {&listing.train, &listing.val}) {
    if (!catalog->containers.empty())
      catalog->reading =
          absl::StrCat("the ", catalog->folder, " files in ", (root / folder).string());
  }
  return true;
}

}  // namespace

bool ListRawSet(const fs::path& root, bool with_val, const ListContext& context, Listing& listing) {
  return Search(root, "", /*depth=*/2, with_val, context, listing);
}

}  // namespace lockstep
