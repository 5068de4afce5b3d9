#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_SOURCE_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/data/image/image.h"
#include "trainers/data/keyed_random.h"

namespace lockstep {

// A numbered set of images. Any number of threads may read from it at once.
class ImageSource {
 public:
  virtual ~ImageSource() = default;

  virtual int64_t size() const = 0;

  // The class names, by label. Empty if the images have no labels.
  virtual const std::vector<std::string>& classes() const = 0;
  virtual int64_t label(int64_t index) const = 0;

  // Identifies an image within the set, wherever the set is stored.
  virtual std::string name(int64_t index) const = 0;

  // Throws an InputError that names the image if it cannot be read.
  virtual void Read(int64_t index, RgbxImage& image) const = 0;

  // The order in which an epoch visits the images.
  virtual std::vector<int64_t> Order(int64_t seed, int64_t epoch) const {
    return KeyedRandom(RandomUse::kOrder, {seed, epoch}).Permutation(size());
  }
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_SOURCE_H_
