// Works out which layout one path has, and lists its splits. docs/data.md has the layouts.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_EXPLORER_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_EXPLORER_H_

#include "trainers/data/image/data_request.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

struct Explored {
  Listing listing;
  bool read_a_list = false;
};

// Lists `request.path`, and ignores `request.val_path`. Throws InputError.
Explored Explore(const DataRequest& request);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_EXPLORER_H_
