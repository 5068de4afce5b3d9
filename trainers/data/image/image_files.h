#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_FILES_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_FILES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/image/image_source.h"
#include "trainers/data/image/listing.h"
namespace lockstep {

// A catalog's images, each in a file of its own.
class ImageFiles : public ImageSource {
 public:
  ImageFiles(const std::filesystem::path& root, Catalog catalog)
      : folder_(root / catalog.folder), catalog_(std::move(catalog)) {}

  int64_t size() const final { return std::ssize(catalog_.names); }
  const std::vector<std::string>& classes() const final { return catalog_.classes; }
  int64_t label(int64_t index) const final {
    return catalog_.labels.empty() ? -1 : catalog_.labels[index];
  }
  std::string name(int64_t index) const final { return catalog_.names[index]; }
  void Read(int64_t index, RgbxImage& image) const override;

 protected:
  const std::filesystem::path folder_;
  const Catalog catalog_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_FILES_H_
