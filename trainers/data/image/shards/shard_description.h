#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_SHARD_DESCRIPTION_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_SHARD_DESCRIPTION_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/image/codecs/pixel_options.h"
#include "trainers/targets/label_scheme.h"

namespace lockstep {

// //tools:pack writes this file beside its shards, with the format's version and the class names.
inline constexpr char kShardsFile[] = "shards.json";

// While //tools:pack is at work, its folder has this file.
inline constexpr char kUnfinishedFile[] = ".unfinished";

// Returns the file's text. `classes` are the distinct labels, as Catalog::classes has them.
std::string DescribeShards(const std::vector<std::string>& classes,
                           TargetKind kind = TargetKind::kClasses, const PixelOptions& pixels = {});

struct ShardDescription {
  // Throws InputError if the file is of a later format, or the folder is that of an unfinished
  // pack.
  static ShardDescription Read(const std::filesystem::path& folder);

  std::vector<std::string> classes;        // There are none unless //tools:pack wrote the file.
  TargetKind kind = TargetKind::kClasses;  // Before version 3 there was no other.
  PixelOptions pixels;  // The images were packed with these. Before version 3 they were not kept.
  bool is_damaged = false;  // It is not JSON. Another program may own it.
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_SHARDS_SHARD_DESCRIPTION_H_
