#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_IMAGE_FILES_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_IMAGE_FILES_H_

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trainers/data/image/codecs/pixel_options.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

// Reads a catalog's images, each from a file of its own.
class ImageFiles : public ImageSource {
 public:
  // Without `exif_rotate`, the first image that is not upright gets a warning. So do the first
  // images if most come out black or flat.
  ImageFiles(const std::filesystem::path& root, Catalog catalog, PixelOptions options = {})
      : root_(root), catalog_(std::move(catalog)), options_(std::move(options)) {}

  int64_t size() const final { return std::ssize(catalog_.names); }
  const std::vector<std::string>& classes() const final { return catalog_.classes; }
  int64_t label(int64_t index) const final {
    return catalog_.labels.empty() ? -1 : catalog_.labels[index];
  }
  std::optional<std::string> group(int64_t index) const final {
    return catalog_.groups.empty() ? std::nullopt : std::optional(catalog_.groups[index]);
  }
  std::string name(int64_t index) const final { return catalog_.names[index]; }
  int Read(int64_t index, RgbxImage& image, const Wanted& wanted) const override;
  std::string FileBytes(int64_t index) const override;
  int64_t FileSize(int64_t index) const final;

 protected:
  const std::filesystem::path root_;
  const Catalog catalog_;
  const PixelOptions options_;

 private:
  std::string Where(int64_t index) const;

  void Inspect(int64_t index, const RgbxImage& image) const;

  mutable std::atomic<bool> warned_of_exif_ = false;
  mutable std::atomic<bool> warned_of_dullness_ = false;
  mutable std::atomic<int64_t> inspected_ = 0;
  mutable std::atomic<int64_t> dull_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_IMAGE_FILES_H_
