// Lists the image files below a folder. Symbolic links are followed. The junk that archivers and
// editors leave (._*, __MACOSX, .git, .ipynb_checkpoints) is skipped. Failures throw InputError.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_IMAGE_FOLDER_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_IMAGE_FOLDER_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/image/datasets/listing.h"

namespace lockstep {

// Each list is sorted.
struct FolderEntries {
  std::vector<std::string> folders;
  std::vector<std::string> images;
  std::vector<std::string>
      unlisted;  // These `others` are images that can be read, such as GIF files.
  std::vector<std::string> others;
  std::vector<std::string> passed_over;  // These `others` may be lost data. Each says why.
  std::vector<std::string> unread;  // These `others` have a format that is not read. Each names it.
};

FolderEntries ReadFolder(const std::filesystem::path& folder, FileStamps& stamps);

// IsImageName accepts torchvision's extensions. IsReadableName also accepts others of formats that
// are decoded, such as .gif, and LooksLikeImage also those of other formats.
bool IsImageName(std::string_view name);
bool IsReadableName(std::string_view name);
bool LooksLikeImage(std::string_view name);

bool IsJunkFile(std::string_view name);

// Each subfolder of root / folder is a class. Classes and images are numbered as in torchvision's
// ImageFolder. If no subfolder holds an image, the folder's own images are taken, unlabelled.
// Images that torchvision does not list are taken only with `all_formats`, or for a class or a set
// that has no others.
Catalog ListByClass(const std::filesystem::path& root, const std::string& folder,
                    FileStamps& stamps, bool all_formats = false);

// Lists every image at any depth, sorted by path and unlabelled.
Catalog ListEverything(const std::filesystem::path& root, const std::string& folder,
                       FileStamps& stamps, bool all_formats = false);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_DATASETS_IMAGE_FOLDER_H_
