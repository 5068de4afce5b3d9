#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_DATA_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_DATA_H_

#include <memory>
#include <string>
#include <vector>

#include "trainers/data/image/data_request.h"
#include "trainers/data/image/datasets/image_source.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

struct ImageData {
  std::shared_ptr<const ImageSource> train;
  // This is null unless there is a validation split and both splits have labels, which then agree.
  std::shared_ptr<const ImageSource> val;
  std::vector<std::string> warnings;
  // If this is set, kNN takes its labelled images from here, and not from the training set.
  std::shared_ptr<const ImageSource> bank;
  PixelOptions pixels;  // It is what PixelsOf returns for the training set.
  std::vector<std::string>
      readings;              // Each tells the user where a set's images and labels are from.
  bool val_is_test = false;  // The data has no other split to validate on.
  std::shared_ptr<const ImageSource> test;  // It is like `val`, and is scored only at the end.
};

// The next three throw InputError.

// Returns how the catalog's original images are read: as they were packed, or else as requested.
PixelOptions PixelsOf(const DataRequest& request, const Catalog& catalog);

std::shared_ptr<const ImageSource> OpenCatalog(const DataRequest& request, Catalog catalog);

// Where an image has one class and `classes` is given, the labels are the positions of those names.
ImageData OpenImageData(const DataRequest& request, Listing listing,
                        const std::vector<std::string>& classes = {});

// Lists and opens only the training set, whose labels are optional, and logs any warnings.
std::shared_ptr<const ImageSource> OpenTrainingSet(DataRequest request);

ImageData DemoImageData();

// The result changes with the names, labels and order of the images, but not with their location.
std::string Fingerprint(const ImageSource& source);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_DATA_H_
