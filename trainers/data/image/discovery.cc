#include "trainers/data/image/discovery.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "trainers/data/image/explorer.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// Lists the set that --val_data or --test_data names. Returns true if it read a list.
bool AddOwnSet(const DataRequest& request, bool is_test, Listing& listing) {
  const char* flag = is_test ? "--test_data" : "--val_data";
  const fs::path& path = is_test ? request.test_path : request.val_path;
  Catalog& catalog = is_test ? listing.test : listing.val;
  DataRequest second{.path = path, .needs_labels = true, .list = request.list};
  second.list.labels_optional = second.list.partly_labelled = false;
  second.with_test = is_test;
  auto [other, read_a_list] = Explore(second);
  if (listing.train.classes.empty() || other.train.classes.empty()) {
    throw InputError(flag, " needs labels in both sets, and ",
                     (other.train.classes.empty() ? second : request).path.string(), " has none");
  }
  catalog = std::move(!other.test.classes.empty()  ? other.test
                      : !other.val.classes.empty() ? other.val
                                                   : other.train);
  const fs::path root = fs::relative(second.Root(), request.Root());
  for (std::string& container : catalog.containers) container = root / container;
  if (catalog.containers.empty()) catalog.folder = root / catalog.folder;
  listing.stamps.by_path.merge(other.stamps.by_path);
  listing.warnings.insert(listing.warnings.end(), other.warnings.begin(), other.warnings.end());
  return read_a_list;
}

void DropUnknownClasses(const fs::path& root, const char* role, Listing& listing,
                        Catalog& catalog) {
  const size_t all = catalog.names.size();
  const int64_t dropped = catalog.KeepClasses(listing.train.classes);
  if (dropped == 0) return;
  listing.warnings.push_back(absl::StrCat(
      dropped, " of the ", all, " ", role, " images in ", (root / catalog.folder).string(),
      " are of classes that the training set lacks, and are left out"));
  if (catalog.names.empty()) catalog = {};
}

}  // namespace

Listing ListImageData(const DataRequest& request) {
  const bool own_val = request.with_val && !request.val_path.empty();
  DataRequest first = request;
  first.with_val &= !own_val;
  first.with_test &= request.test_path.empty();
  first.needs_labels |= own_val;
  auto [listing, read_a_list] = Explore(first);
  listing.request = request.Key();
  if (own_val) {
    // A path that does not exist is a slip in the command, which is best mended at once.
    ListContext context{request.list, listing.stamps, listing.warnings};
    context.options.labels_optional &= IsPattern(request.val_path) || fs::exists(request.val_path);
    context.Try([&] { read_a_list |= AddOwnSet(request, /*is_test=*/false, listing); },
                kValidationIsLeftOut);
    listing.val_split = "val";
  }
  if (request.with_test && !request.test_path.empty()) {
    read_a_list |= AddOwnSet(request, /*is_test=*/true, listing);
  } else if (request.list.scheme.has_one_class_a_row()) {
    DropUnknownClasses(request.Root(), "test", listing, listing.test);
  }
  if (!request.list.group_column.empty() && listing.train.groups.empty() &&
      !listing.train.classes.empty()) {
    throw InputError(request.path.string(), " has no label list with a column ",
                     Excerpt(request.list.group_column),
                     " for --group_column; give a column's name, or its number from 0");
  }
  if (request.list.labels_optional && !request.with_unused)
    DropUnknownClasses(request.Root(), "validation", listing, listing.val);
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
