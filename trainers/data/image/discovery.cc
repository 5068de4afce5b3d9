#include "trainers/data/image/discovery.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/explorer.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// Replaces the listing's validation set with that of --val_data. Returns true if it read a list.
bool AddValidation(const DataRequest& request, Listing& listing) {
  DataRequest second{.path = request.val_path, .needs_labels = true, .list = request.list};
  second.list.labels_optional = second.list.partly_labelled = false;
  auto [other, read_a_list] = Explore(second);
  if (listing.train.classes.empty() || other.train.classes.empty()) {
    throw InputError("--val_data needs labels in both sets, and ",
                     (other.train.classes.empty() ? second : request).path.string(), " has none");
  }
  listing.val = std::move(other.val.classes.empty() ? other.train : other.val);
  listing.val_split = "val";
  const fs::path root = fs::relative(second.Root(), request.Root());
  for (std::string& container : listing.val.containers) container = root / container;
  if (listing.val.containers.empty()) listing.val.folder = root / listing.val.folder;
  listing.stamps.by_path.merge(other.stamps.by_path);
  listing.warnings.insert(listing.warnings.end(), other.warnings.begin(), other.warnings.end());
  return read_a_list;
}

void DropUnknownClasses(const fs::path& root, Listing& listing) {
  Catalog& val = listing.val;
  const size_t all = val.names.size();
  const int64_t dropped = val.KeepClasses(listing.train.classes);
  if (dropped == 0) return;
  listing.warnings.push_back(
      absl::StrCat(dropped, " of the ", all, " validation images in ", (root / val.folder).string(),
                   " are of classes that the training set lacks, and are left out"));
  if (val.names.empty()) val = {};
}

}  // namespace

Listing ListImageData(const DataRequest& request) {
  const bool own_val = request.with_val && !request.val_path.empty();
  DataRequest first = request;
  first.with_val &= !own_val;
  first.needs_labels |= own_val;
  auto [listing, read_a_list] = Explore(first);
  listing.request = request.Key();
  if (own_val) {
    // A path that does not exist is a slip in the command, which is best mended at once.
    ListContext context{request.list, listing.stamps, listing.warnings};
    context.options.labels_optional &= IsPattern(request.val_path) || fs::exists(request.val_path);
    context.Try([&] { read_a_list |= AddValidation(request, listing); }, kValidationIsLeftOut);
  }
  if (request.list.labels_optional && !request.with_unused)
    DropUnknownClasses(request.Root(), listing);
  const ListOptions& list = request.list;
  const bool names_labels = !list.label_column.empty() && !list.label_column_is_saved;
  if (!read_a_list && (names_labels || !list.path_column.empty() || !list.image_root.empty())) {
    listing.warnings.emplace_back(
        "--path_column, --label_column and --image_root have no effect, as the data has no label "
        "list");
  }
  return std::move(listing);
}

}  // namespace lockstep
