#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_DATA_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_DATA_H_

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "trainers/data/image/image_source.h"
#include "trainers/data/image/listing.h"

namespace lockstep {

struct ImageData {
  std::shared_ptr<const ImageSource> train;
  // Null unless there is a validation split and both splits have labels, which then agree.
  std::shared_ptr<const ImageSource> val;
  std::vector<std::string> warnings;
};

// Lists `root`/train and `root`/val. A root with no train/ is itself the training set. Throws
// InputError.
Listing ListImageData(const std::filesystem::path& root, bool with_val);

// If `classes` is given, the labels are the positions of those names. Throws InputError.
ImageData OpenImageData(const std::filesystem::path& root, Listing listing,
                        const std::vector<std::string>& classes = {});

ImageData DemoImageData();

// Changes with the names, labels and order of the images, but not with their location.
std::string Fingerprint(const ImageSource& source);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_DATA_H_
