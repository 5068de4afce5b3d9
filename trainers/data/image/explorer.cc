#include "trainers/data/image/explorer.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/datasets/image_folder.h"
#include "trainers/data/image/datasets/label_list.h"
#include "trainers/data/image/datasets/list_rows.h"
#include "trainers/data/image/datasets/listing.h"
#include "trainers/data/image/datasets/published_sets.h"
#include "trainers/data/image/datasets/raw_discovery.h"
#include "trainers/data/image/folder_roles.h"
#include "trainers/data/image/shards/braces.h"
#include "trainers/data/image/shards/shard_index.h"
#include "trainers/data/image/split_folder.h"
#include "trainers/data/tables/table_reader.h"
#include "trainers/data/tables/unread_formats.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

Names Of(Split split, Names names) {
  std::erase_if(names, [&](const std::string& name) { return SplitIn(name) != split; });
  return names;
}

constexpr char kAdvice[] = "; name a folder of images or of class folders, a label list or shards";
constexpr char kUnreadAdvice[] =
    ", which is not read; write its images to class folders, as PNG or JPEG files";

class Explorer {
 public:
  explicit Explorer(const DataRequest& request)
      : request_(request),
        root_(request.Root()),
        context_{request.list, listing_.stamps, listing_.warnings} {}

  Explored List() {
    if (!IsFolder(request_.path)) {
      ListFiles();
    } else if (!ListRawSet(root_, request_.with_val, context_, listing_)) {
      ListFolder();
      NoteUnusedFolders();
    }
    if (const std::string empty = listing_.train.EmptyClassWarning();
        !empty.empty() && !listing_.train.sizes.empty()) {
      Warn(listing_.train.FileOf(0), " with its other shards " + empty);
    }
    for (const Catalog* catalog : {&listing_.train, &listing_.val}) {
      if (catalog->passed_over.empty()) continue;
      Warn(catalog->folder,
           absl::StrCat(" has names that are left out, ", catalog->passed_over.size(),
                        " in all: the first is ", catalog->passed_over[0]));
    }
    if (listing_.train.names.empty()) {
      const Catalog& train = listing_.train;
      throw InputError("there are no images in ", request_.path.string(),
                       !train.unread.empty()        ? " but " + train.unread + kUnreadAdvice
                       : !train.passed_over.empty() ? " but " + train.passed_over[0] + kAdvice
                                                    : kAdvice);
    }
    return {std::move(listing_), read_a_list_};
  }

 private:
  FolderEntries Entries(const fs::path& folder) {
    return ReadFolder(root_ / folder, listing_.stamps);
  }
  bool WantsVal() const { return request_.with_val && !listing_.train.classes.empty(); }
  void Warn(const fs::path& path, std::string_view what) {
    listing_.warnings.push_back(absl::StrCat((root_ / path).string(), what));
  }

  bool TakesMore() const {
    return request_.with_unused || (WantsVal() && listing_.val.classes.empty());
  }
  bool TakesTest(Split split) const {
    return split == Split::kTest && request_.with_test && !listing_.train.classes.empty();
  }

  // Lists a further split, if it is wanted. A fault in a test split that nothing else needs only
  // leaves it out.
  void ListIfWanted(Split split, const std::function<void()>& list) {
    if (TakesMore()) {
      context_.Try(list, kValidationIsLeftOut);
    } else if (TakesTest(split)) {
      ListContext lenient = context_;
      lenient.options.labels_optional = true;
      lenient.Try(list, "That test set is left out");
    }
  }

  // The first split after the training split that has labels becomes the validation set, and a
  // test split beside it becomes the test set. Returns false if the catalog is not used.
  bool Offer(Catalog catalog, Split split) {
    // With --test_data, a test split may be that very set, which must choose nothing.
    const bool may_validate = split != Split::kTest || request_.test_path.empty();
    if (may_validate && WantsVal() && listing_.val.classes.empty() && !catalog.classes.empty()) {
      listing_.val_split = split == Split::kTest ? "test" : "val";
      listing_.val = std::move(catalog);
    } else if (TakesTest(split) && !catalog.classes.empty()) {
      listing_.test = std::move(catalog);
    } else if (request_.with_unused && !catalog.names.empty()) {
      listing_.unused.push_back(std::move(catalog));
    } else {
      return false;
    }
    return true;
  }

  // The path is a file, or a pattern of shards.
  void ListFiles() {
    const std::string name = request_.path.filename();
    Names names = {name};
    if (IsPattern(request_.path)) {
      names = ExpandBraces(request_.path.native());
      for (std::string& each : names) {
        const fs::path folder = fs::relative(fs::absolute(each).parent_path(), root_);
        each = (folder / fs::path(each).filename()).lexically_normal();
      }
    }
    if (std::error_code error; !fs::exists(fs::status(root_ / names[0], error))) {
      throw InputError("the data ", request_.path.string(), " cannot be opened: ", error.message(),
                       kAdvice);
    }
    if (const std::string format = UnreadFormat(name); !format.empty())
      throw InputError(request_.path.string(), " is ", format, kUnreadAdvice);
    if (LooksLikeImage(name))
      throw InputError(request_.path.string(),
                       " is a single image; name the folder that holds the images");
    if (name.ends_with(".bin") || absl::StrContains(name, "-ubyte"))
      throw InputError(request_.path.string(),
                       " is one file of a set; name the folder that holds it");
    if (std::ranges::all_of(names, IsShardName)) {
      listing_.train = ListShards(root_, names, context_);
    } else if (names.size() > 1) {
      throw InputError(request_.path.string(),
                       " names several files, which only .tar shards may be");
    } else if (const fs::path above = fs::absolute(root_).lexically_normal().parent_path();
               (name == "trainval.txt" || name == "train.txt" || name == "test.txt") &&
               ReadPublishedSet(above, context_)) {
      throw InputError(request_.path.string(), " is one list of a published set; name its folder, ",
                       above.string());
    } else {
      TakeList(names[0]);
    }
  }

  LabelList ReadList(const std::string& file) {
    read_a_list_ = true;
    return ReadLabelList(root_, file, context_);
  }

  void TakeList(const std::string& file) { Take(ReadList(file), file); }

  void Take(LabelList list, const std::string& file) {
    listing_.train = std::move(list.train);
    for (Catalog* other : {&list.val, &list.test}) {
      const size_t rows = other->names.size();
      const Split split = SplitIn(other->split).value_or(Split::kVal);
      if (!Offer(std::move(*other), split) && rows > 0 && !file.empty())
        Warn(file, absl::StrCat(" has ", rows, " rows in a split that is not used"));
    }
  }

  // Returns a split's label list in `folder`, where labels.csv and the like are of the split `own`.
  std::string FindListIn(const fs::path& folder, Split own, Split split) {
    const FolderEntries entries = Entries(folder);
    Names lists = Of(split, entries.others);
    std::ranges::stable_sort(lists, {}, &std::string::size);
    if (split == own)
      lists.insert(lists.end(),
                   {"labels.csv", "labels.tsv", "labels.txt", "labels.xlsx", "metadata.csv",
                    "metadata.jsonl", "metadata.parquet", "_classes.csv"});
    for (const std::string& name : lists) {
      const bool is_table = name.ends_with(".csv") || name.ends_with(".tsv") ||
                            name.ends_with(".txt") || name.ends_with(".xlsx") ||
                            name.starts_with("metadata.");
      if (!is_table || !std::ranges::binary_search(entries.others, name)) continue;
      const bool is_alone = folder.empty() && entries.folders.empty() && entries.images.empty();
      bool is_list = false;
      if (!context_.Try(
              [&] { is_list = is_alone || IsLabelList(root_ / folder / name, request_.list); },
              "It is left out"))
        continue;
      if (is_list) return folder / name;
      if (name != "labels.txt" && unread_list_.empty()) unread_list_ = folder / name;
    }
    return "";
  }

  // Looks in the data's own folder, in meta/ and in the split's folder.
  std::string FindList(const FolderEntries& top, const std::string& folder, Split split) {
    std::string list = FindListIn("", Split::kTrain, split);
    if (list.empty() && std::ranges::binary_search(top.folders, "meta"))
      list = FindListIn("meta", Split::kTrain, split);
    return list.empty() && !folder.empty() ? FindListIn(folder, split, split) : list;
  }

  void ListFolder() {
    if (std::optional<LabelList> lists = ReadPublishedSet(root_, context_)) {
      read_a_list_ = true;
      return Take(std::move(*lists), "");
    }
    const FolderEntries top = Entries("");
    const std::string folder = TrainingFolder(top.folders);
    if (!folder.empty()) listing_.train = ListSplit(folder);

    const bool has_classes =
        listing_.train.classes.size() > 1 && request_.list.label_column.empty();
    const std::string list = has_classes ? "" : FindList(top, folder, Split::kTrain);
    const bool is_listed = !list.empty() && TakeFoundList(list, folder);
    if (!is_listed && folder.empty()) {
      listing_.train = ListSplit("");
      if (listing_.train.names.empty() && std::ranges::any_of(top.others, IsShardName))
        ListShardsByName(top);
    }
    if (!is_listed && !unread_list_.empty() &&
        (listing_.train.classes.size() < 2 || !Of(Split::kTrain, top.folders).empty())) {
      Warn(unread_list_,
           " is not used, as it has no column of image files; name one with --path_column");
    }
    if (!is_listed && folder.empty()) return;
    for (const Split split : {Split::kVal, Split::kTest})
      ListIfWanted(split, [&] { ListFurtherSplit(top, split, has_classes); });
  }

  // Takes a list that the user did not name. Returns false if the images are used without it.
  bool TakeFoundList(const std::string& list, const std::string& folder) {
    Catalog loose = listing_.train;
    const bool is_metadata = fs::path(list).stem() == "metadata";
    if (is_metadata && folder.empty()) loose = ListByClass(root_, "", listing_.stamps);
    // In a folder of classes, metadata.csv has captions and the like.
    if (is_metadata && loose.classes.size() > 1 && request_.list.label_column.empty()) return false;
    // Only the training folder can stand in for a list, which may keep other images out of
    // training.
    if (loose.names.empty()) {
      TakeList(list);
    } else if (!context_.Try([&] { TakeList(list); },
                             "The folder's images are used without that list")) {
      return false;
    }
    const int64_t unlisted = std::ssize(loose.names) - std::ssize(listing_.train.names) -
                             std::ssize(listing_.val.names) - std::ssize(listing_.test.names);
    if (unlisted <= 0) return true;
    const bool keeps_all =
        request_.list.labels_optional && (is_metadata || fs::path(list).has_parent_path());
    Warn(list, absl::StrCat(" does not list ", unlisted, " of the folder's ", loose.names.size(),
                            " images, so ",
                            keeps_all ? "all are used, without its labels" : "those are left out"));
    if (keeps_all) {
      listing_.train = std::move(loose);
      listing_.val = listing_.test = {};
    }
    return true;
  }

  void ListFurtherSplit(const FolderEntries& top, Split split, bool has_class_folders) {
    Names folders = Of(split, top.folders);
    std::ranges::stable_sort(folders, {}, &std::string::size);
    Catalog catalog = folders.empty() ? Catalog() : ListSplit(folders[0]);
    if (catalog.classes.size() < std::min<size_t>(2, listing_.train.classes.size()) ||
        !request_.list.label_column.empty()) {
      if (const std::string file = FindList(top, folders.empty() ? "" : folders[0], split);
          !file.empty()) {
        Catalog listed = ReadList(file).train;
        if (has_class_folders) NameNumberedClasses(top, listed);
        if (!listed.classes.empty()) catalog = std::move(listed);
      }
    }
    if (!folders.empty() && catalog.classes.empty() && !request_.with_unused)
      Warn(folders[0], " has no class folders or labels, so it is not used");
    Offer(std::move(catalog), split);
  }

  // The numbers of a list such as Caffe's val.txt mean what they do in train.txt, whose images are
  // in class folders. They are not guessed, since ImageNet has two numberings.
  void NameNumberedClasses(const FolderEntries& top, Catalog& listed) {
    if (listed.classes.empty() || std::ranges::any_of(listed.classes, [](const std::string& name) {
          return ClassNumber(name) < 0;
        }))
      return;
    const std::string file = FindList(top, "", Split::kTrain);
    if (file.empty()) return;
    const Catalog numbered = ReadList(file).train;
    std::map<std::string, std::string> folders;
    std::map<std::string, std::string> numbers;
    for (size_t i = 0; i < numbered.labels.size(); ++i) {
      const fs::path within = numbered.FileOf(i).lexically_relative(listing_.train.folder);
      if (!within.has_parent_path()) return;
      const std::string& number = numbered.classes[numbered.labels[i]];
      const std::string folder = *within.begin();
      if (folders.emplace(number, folder).first->second != folder ||
          numbers.emplace(folder, number).first->second != number) {
        throw InputError("the numbers in ", (root_ / file).string(),
                         " do not follow the class folders, as at ", numbered.names[i],
                         "; name that list as the data, and the other with --val_data");
      }
    }
    for (std::string& name : listed.classes) {
      if (folders.contains(name)) name = folders[name];
    }
  }

  Catalog ListSplit(const std::string& folder) {
    return ListSplitFolder(root_, folder, request_.needs_labels, context_);
  }

  // Adds the folders that no split comes from to what the user is told.
  void NoteUnusedFolders() {
    Names unused = Entries("").folders;
    std::vector<const Catalog*> catalogs = {&listing_.train, &listing_.val, &listing_.test};
    for (const Catalog& catalog : listing_.unused) catalogs.push_back(&catalog);
    for (const Catalog* catalog : catalogs) {
      if (catalog->names.empty()) continue;
      if (catalog->folder.empty()) return;
      std::erase(unused, fs::path(catalog->folder).begin()->string());
    }
    if (read_a_list_) std::erase_if(unused, HoldsMetadata);
    if (!unused.empty())
      absl::StrAppend(&listing_.train.reading, "; no images are taken from ", ColumnList(unused));
  }

  void ListShardsByName(const FolderEntries& top) {
    Names shards = top.others;
    std::erase_if(shards, std::not_fn(IsShardName));
    Names train = shards;
    std::erase_if(train, [](const std::string& name) {
      return SplitIn(name).value_or(Split::kTrain) != Split::kTrain;
    });
    // If no shard is for training, "val" or "test" is part of the data set's name, so all are used.
    listing_.train = ListShards(root_, train.empty() ? shards : train, context_);
    for (const Split split : {Split::kVal, Split::kTest}) {
      if (!train.empty())
        ListIfWanted(split, [&] { Offer(ListShards(root_, Of(split, shards), context_), split); });
    }
  }

  const DataRequest& request_;
  fs::path root_;
  Listing listing_;
  ListContext context_;
  bool read_a_list_ = false;
  std::string unread_list_;  // It is named as a list is, and names no images.
};

}  // namespace

Explored Explore(const DataRequest& request) { return Explorer(request).List(); }

}  // namespace lockstep
