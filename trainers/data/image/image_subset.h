#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_SUBSET_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_SUBSET_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "trainers/data/image/image_source.h"

namespace lockstep {

// Some of another source's images, by their numbers there.
class ImageSubset final : public ImageSource {
 public:
  ImageSubset(std::shared_ptr<const ImageSource> whole, std::vector<int64_t> indexes)
      : whole_(std::move(whole)), indexes_(std::move(indexes)) {}

  int64_t size() const override { return std::ssize(indexes_); }
  const std::vector<std::string>& classes() const override { return whole_->classes(); }
  int64_t label(int64_t index) const override { return whole_->label(indexes_[index]); }
  std::string name(int64_t index) const override { return whole_->name(indexes_[index]); }
  void Read(int64_t index, RgbxImage& image) const override {
    whole_->Read(indexes_[index], image);
  }

 private:
  std::shared_ptr<const ImageSource> whole_;
  std::vector<int64_t> indexes_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_IMAGE_SUBSET_H_
