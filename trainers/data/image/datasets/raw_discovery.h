#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_RAW_DISCOVERY_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_RAW_DISCOVERY_H_

#include <filesystem>

#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

// Lists CIFAR or IDX files in `root`, or in the subfolders that their archives and torchvision
// make. Returns false if there are none. Throws InputError.
bool ListRawSet(const std::filesystem::path& root, bool with_val, const ListContext& context,
                Listing& listing);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_RAW_DISCOVERY_H_
