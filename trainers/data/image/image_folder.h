#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_FOLDER_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_FOLDER_H_

#include <filesystem>
#include <string>
#include <vector>

#include "trainers/data/image/image_source.h"

namespace lockstep {

// The image files below a folder. Symbolic links are followed. What archivers and editors leave
// behind (._*, __MACOSX, .git, .ipynb_checkpoints) is passed over. Throws InputError if there are
// none.
class ImageFolder final : public ImageSource {
 public:
  // Each subfolder is a class, and the numbers of classes and images are those of torchvision's
  // ImageFolder. If no subfolder holds an image, the folder's own images are taken, unlabelled.
  static ImageFolder ByClass(const std::filesystem::path& root);

  // Every image at any depth, sorted by path, unlabelled.
  static ImageFolder Everything(const std::filesystem::path& root);

  // Renumbers the labels to those of `classes`, by name. Throws InputError if one is not there.
  void AdoptClasses(const std::vector<std::string>& classes);

  // Images beside the class folders, which belong to no class and are left out.
  int64_t stray_images() const { return stray_images_; }

  int64_t size() const override { return std::ssize(files_); }
  const std::vector<std::string>& classes() const override { return classes_; }
  int64_t label(int64_t index) const override { return labels_.empty() ? -1 : labels_[index]; }
  std::string name(int64_t index) const override { return files_[index]; }
  void Read(int64_t index, RgbxImage& image) const override;

 private:
  explicit ImageFolder(std::filesystem::path root) : root_(std::move(root)) {}
  void RequireImages() const;

  std::filesystem::path root_;
  std::vector<std::string> files_;  // Relative to the root.
  std::vector<int32_t> labels_;
  std::vector<std::string> classes_;
  int64_t stray_images_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_FOLDER_H_
