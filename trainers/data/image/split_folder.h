#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_SPLIT_FOLDER_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_SPLIT_FOLDER_H_
#include <filesystem>
#include <string>

#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

bool IsShardName(std::string_view name);

// Lists root / folder: its class folders, its loose images or, if `folder` is a split's, its
// shards. It goes down into a folder of the same name, or one such as images/. Throws InputError.
Catalog ListSplitFolder(const std::filesystem::path& root, const std::string& folder,
                        bool needs_labels, const ListContext& context);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_SPLIT_FOLDER_H_
