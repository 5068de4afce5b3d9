#ifndef LOCKSTEP_TRAINERS_INFERENCE_SORTED_IMAGES_H_
#define LOCKSTEP_TRAINERS_INFERENCE_SORTED_IMAGES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "trainers/data/image/data_request.h"

namespace lockstep {

// One image, or every image below a folder or in any other data set, in the order of their paths.
struct SortedImages {
  // With `wants_labels`, a folder is read as a data set if that leaves no image out. It logs any
  // warnings, and throws InputError.
  SortedImages(DataRequest request, bool wants_labels);

  std::vector<Catalog> catalogs;
  std::vector<std::vector<int64_t>> rows;  // Each image of each catalog has its place in `paths`.
  std::vector<std::string> paths;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_INFERENCE_SORTED_IMAGES_H_
