#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_SHARD_INDEX_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_SHARD_INDEX_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

// Finds the images in WebDataset shards, whose paths are relative to `root`. Files whose names
// agree up to the first dot are one sample, and its .cls file is the label. If they include several
// .cls files, the names have dots in their keys, and each labels the image of its own stem. Shards
// from
// //tools:pack also give each image its name and number in the set that they were made from.
// Throws InputError.
Catalog ListShards(const std::filesystem::path& root, const std::vector<std::string>& shards,
                   const ListContext& context);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_SHARD_INDEX_H_
