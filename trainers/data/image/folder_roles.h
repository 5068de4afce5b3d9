#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_FOLDER_ROLES_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_FOLDER_ROLES_H_
#include <string>
#include <vector>

// Tells from their names which folders of a data set are no classes.

namespace lockstep {

// Returns the training split's folder, or "". A name such as "Train" or "seg_train" counts only
// beside other splits, since otherwise it may be a class. `folders` are sorted.
std::string TrainingFolder(const std::vector<std::string>& folders);

// Returns true for a name such as "images" or "JPEGImages".
bool HoldsAllImages(std::string_view folder);

// Returns true for a name such as "annotations" or "meta".
bool HoldsMetadata(std::string_view folder);

// Returns true for a name such as "masks", which may be a class unless the images have a folder.
bool HoldsMasks(std::string_view folder);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_FOLDER_ROLES_H_
