#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_PUBLISHED_SETS_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_PUBLISHED_SETS_H_
#include <filesystem>
#include <optional>

#include "trainers/data/image/datasets/label_list.h"
#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

// Reads the lists of Oxford-IIIT Pet, Food-101 or CUB-200, which name no image file or no class in
// the way that a label list does. Their test images become `val`. Returns nothing if `root` holds
// none of these. Throws InputError.
std::optional<LabelList> ReadPublishedSet(const std::filesystem::path& root,
                                          const ListContext& context);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_PUBLISHED_SETS_H_
