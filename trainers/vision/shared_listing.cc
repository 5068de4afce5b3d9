#include "trainers/vision/shared_listing.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/activity.h"
#include "distributed/base/file_text.h"
#include "distributed/base/log.h"
#include "distributed/meeting/shared_config.h"
#include "trainers/data/image/discovery.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSpotChecks = 8;  // In each split.

std::string ListOrReuse(const DataRequest& request, const fs::path& run_folder) {
  std::string text = run_folder.empty() ? "" : FileText(run_folder / kListingFile);
  if (const auto saved = Listing::Decode(text);
      saved && saved->request == request.Key() && saved->stamps.Unchanged()) {
    LogProgress("=> the data has not changed, so the run's listing of it is reused");
    return text;
  }
  return ListImageData(request).Encode();
}

SharedConfig SpotChecks(const Listing& listing, const fs::path& root) {
  SharedConfig config;
  for (const Catalog* catalog : {&listing.train, &listing.val, &listing.test}) {
    for (size_t i = 0; i < kSpotChecks && !catalog->names.empty(); ++i) {
      const fs::path file = catalog->FileOf(i * catalog->names.size() / kSpotChecks);
      std::error_code missing;
      const uintmax_t size = fs::file_size(root / file, missing);
      config["the data's " + file.string()] = missing ? "missing" : absl::StrCat(size, " bytes");
    }
  }
  return config;
}

}  // namespace

SharedListing ShareListing(const DataRequest& request, const fs::path& run_folder,
                           ProcessGroup& group) {
  const Activity activity("listing the data");
  std::string text = group.rank() == 0 ? ListOrReuse(request, run_folder) : "";
  Listing listing = Listing::Decode(group.BroadcastText(text, 0)).value();
  group.RequireAgreement(SpotChecks(listing, request.Root()));
  return {std::move(listing), std::move(text)};
}

}  // namespace lockstep
