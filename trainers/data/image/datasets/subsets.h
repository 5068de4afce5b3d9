// Chooses among the images of a labelled set.
#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_SUBSETS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_SUBSETS_H_

#include <memory>
#include <vector>

#include "trainers/data/image/datasets/image_source.h"

namespace lockstep {

using SharedImages = std::shared_ptr<const ImageSource>;

// These choose by the seed and each image's name, so that adding images moves few others. They
// throw an InputError that names a class with too few images.
struct HeldOut {
  SharedImages rest;
  SharedImages held;  // It has this fraction, and at least one image, of each class or of all.
};
// If `originals` is given, each image goes where the one of that index does. So do the images of
// a group.
HeldOut HoldOut(const SharedImages& whole, double fraction, int64_t seed, bool by_class = true,
                const std::vector<int64_t>& originals = {});
SharedImages FewOfEachClass(const SharedImages& whole, int64_t count, int64_t seed);

// Returns the images that have a label.
SharedImages LabelledImages(const SharedImages& whole);

// Returns each image's group, as GroupNamed does.
std::vector<uint64_t> GroupsOf(const ImageSource& source);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_SUBSETS_H_
