#ifndef LOCKSTEP_TRAINERS_VISION_SHARED_LISTING_H_
#define LOCKSTEP_TRAINERS_VISION_SHARED_LISTING_H_

#include <filesystem>
#include <string>

#include "distributed/process_group.h"
#include "trainers/data/image/data_request.h"

namespace lockstep {

// A run folder keeps the listing of its data in this file.
inline constexpr char kListingFile[] = ".listing";

struct SharedListing {
  Listing listing;
  std::string text;  // Rank 0 alone has the listing encoded.
};

// Rank 0 lists the data, or takes the listing in `run_folder` if that still holds, and sends it to
// the others. Each then checks that its own copy has some of those files. Communicates, and
// throws InputError.
SharedListing ShareListing(const DataRequest& request, const std::filesystem::path& run_folder,
                           ProcessGroup& group);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_VISION_SHARED_LISTING_H_
