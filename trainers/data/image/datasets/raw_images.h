// Data sets of plain pixels: CIFAR's binary files, and IDX files such as MNIST's, gzipped or not.
// Failures throw InputError.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_RAW_IMAGES_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_RAW_IMAGES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/image/datasets/image_files.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

// Paths are relative to `root`. A record has one label byte in CIFAR-10, and in CIFAR-100 two, of
// which the second is taken. The class names are the lines of `names`, if that file exists.
Catalog ListCifar(const std::filesystem::path& root, const std::vector<std::string>& files,
                  int label_bytes, const std::string& names, FileStamps& stamps);

// `labels` may be empty.
Catalog ListIdx(const std::filesystem::path& root, const std::string& images,
                const std::string& labels, FileStamps& stamps);

// Holds the whole of such a catalog in memory.
class RawImages final : public ImageFiles {
 public:
  RawImages(const std::filesystem::path& root, Catalog catalog, PixelOptions options = {});

  int Read(int64_t index, RgbxImage& image, const Wanted& wanted) const override;
  std::string FileBytes(int64_t /*index*/) const override { return ""; }

 private:
  std::vector<std::string> contents_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_RAW_IMAGES_H_
