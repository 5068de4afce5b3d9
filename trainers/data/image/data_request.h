// Which image data a program asks for, and how it is to be read.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATA_REQUEST_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATA_REQUEST_H_

#include <filesystem>
#include <string>

#include "trainers/data/image/codecs/pixel_options.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

struct DataRequest {
  std::filesystem::path path;      // A folder, a label list, a shard or a pattern of shards.
  std::filesystem::path val_path;  // If set, it replaces the validation set within `path`.
  bool with_val = true;
  std::filesystem::path test_path;  // If set, it replaces the test set within `path`.
  bool with_test = false;
  // If this is false, a folder with both loose images and subfolders is one unlabelled set.
  bool needs_labels = false;
  bool with_unused = false;  // Also lists the splits that no trainer reads.
  ListOptions list;
  PixelOptions pixels;
  bool exif_rotate_was_given = false;  // Otherwise a model may bring its own setting.

  // A listing's paths are relative to this folder.
  std::filesystem::path Root() const;
  // Requests that give the same listing have the same key.
  std::string Key() const;
};

bool IsFolder(const std::filesystem::path& path);
// Returns true for a pattern of shards, such as "train-{000..099}.tar".
bool IsPattern(const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATA_REQUEST_H_
