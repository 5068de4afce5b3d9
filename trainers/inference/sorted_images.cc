#include "trainers/inference/sorted_images.h"

#include <map>
#include <set>

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "trainers/data/image/datasets/image_folder.h"
#include "trainers/data/image/discovery.h"

namespace lockstep {
namespace {

Listing ListEverySplit(const DataRequest& request) {
  Listing listing = ListImageData(request);
  listing.unused.insert(listing.unused.begin(), {listing.train, listing.val});
  std::erase_if(listing.unused, [](const Catalog& catalog) { return catalog.names.empty(); });
  return listing;
}

std::set<std::filesystem::path> FilesOf(const std::vector<Catalog>& catalogs) {
  std::set<std::filesystem::path> files;
  for (const Catalog& catalog : catalogs) {
    for (size_t i = 0; i < catalog.names.size(); ++i) files.insert(catalog.FileOf(i));
  }
  return files;
}

std::vector<Catalog> ListAll(const DataRequest& request, bool wants_labels) {
  if (std::filesystem::is_regular_file(request.path) && LooksLikeImage(request.path.native()))
    return {Catalog{.names = {request.path.filename()}}};
  FileStamps stamps;
  const bool names_a_list = !request.list.path_column.empty() || !request.list.image_root.empty();
  const Catalog loose = std::filesystem::is_directory(request.path) && !names_a_list
                            ? ListEverything(request.path, "", stamps, request.list.all_formats)
                            : Catalog();
  Listing listing;
  try {
    if (wants_labels || loose.names.empty()) listing = ListEverySplit(request);
  } catch (const InputError& error) {
    if (loose.names.empty()) throw;
    LogWarning(absl::StrCat(error.what(), ". The images are taken without labels"));
  }
  if (loose.names.empty() ||
      (!listing.unused.empty() && FilesOf(listing.unused) == FilesOf({loose}))) {
    for (const std::string& warning : listing.warnings) LogWarning(warning);
    std::set<std::string> logged;  // The splits of one list are read alike.
    for (const Catalog& catalog : listing.unused) {
      if (!catalog.classes.empty() && logged.insert(catalog.reading).second)
        LogProgress("=> reading " + catalog.reading);
    }
    return listing.unused;
  }
  if (!loose.passed_over.empty()) {
    LogWarning(absl::StrCat(request.path.string(), " has names that are left out, ",
                            loose.passed_over.size(), " in all: the first is ",
                            loose.passed_over[0]));
  }
  return {loose};
}

}  // namespace

SortedImages::SortedImages(DataRequest request, bool wants_labels) {
  request.with_unused = request.list.labels_optional = request.list.all_formats = true;
  catalogs = ListAll(request, wants_labels);
  std::multimap<std::string, int64_t*> sorted;
  rows.resize(catalogs.size());
  for (size_t set = 0; set < catalogs.size(); ++set) {
    rows[set].resize(catalogs[set].names.size());
    for (size_t i = 0; i < rows[set].size(); ++i)
      sorted.emplace(std::filesystem::path(catalogs[set].folder) / catalogs[set].names[i],
                     &rows[set][i]);
  }
  for (const auto& [path, row] : sorted) {
    *row = std::ssize(paths);
    paths.push_back(path);
  }
}

}  // namespace lockstep
