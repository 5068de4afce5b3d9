#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LABEL_LIST_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LABEL_LIST_H_

#include <filesystem>
#include <string>

#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

struct LabelList {
  Catalog train;
  // These are empty unless the list has a `split` column. With two splits, the second is `val`.
  Catalog val;
  Catalog test;
};

// Reads root / file: a table of image paths and labels, with or without a header; lines of a path,
// a space and a label; or paths alone. Throws an InputError that names the file and the line.
LabelList ReadLabelList(const std::filesystem::path& root, const std::string& file,
                        const ListContext& context);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_LABEL_LIST_H_
