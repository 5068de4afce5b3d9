#include "trainers/data/image/datasets/image_files.h"

#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "trainers/data/image/codecs/decode.h"
#include "trainers/data/image/codecs/orientation.h"

namespace lockstep {

constexpr int64_t kImagesInspected = 32;

int ImageFiles::Read(int64_t index, RgbxImage& image, const Wanted& wanted) const {
  try {
    const std::string bytes = FileBytes(index);
    const int orientation = ExifOrientation(bytes);
    const bool turns = options_.exif_rotate && orientation != 1;
    const bool inspects = inspected_ < kImagesInspected;
    DecodeImage(bytes, image, turns || inspects ? nullptr : wanted, options_);
    if (inspects) Inspect(index, image);
    if (turns) {
      Orient(orientation, image);
    } else if (orientation != 1 && !warned_of_exif_.exchange(true)) {
      LogWarning(Where(index) +
                 " has an EXIF orientation, and other images may have. It is ignored, as the run "
                 "or its model has --noexif_rotate");
    }
    return orientation;
  } catch (const InputError& error) {
    throw InputError("cannot read the image ", Where(index), ": ", error.what());
  } catch (const std::bad_alloc&) {
    throw std::runtime_error("there is not enough memory to decode the image " + Where(index) +
                             "; shrink or remove it");
  }
}

void ImageFiles::Inspect(int64_t index, const RgbxImage& image) const {
  const int64_t inspected = ++inspected_;
  if (!IsBlackOrFlat(image)) return;
  const int64_t dull = ++dull_;
  if (dull < std::min<int64_t>(3, size()) || 2 * dull < inspected ||
      warned_of_dullness_.exchange(true))
    return;
  LogJobWarning(absl::StrCat(dull, " of the first ", std::max(dull, inspected),
                             " images come out nearly black or flat, such as ", Where(index),
                             kPixelRangeAdvice));
}

std::string ImageFiles::FileBytes(int64_t index) const {
  return ReadImageFile(root_ / catalog_.FileOf(index));
}

int64_t ImageFiles::FileSize(int64_t index) const {
  if (!catalog_.containers.empty()) return catalog_.sizes.empty() ? 0 : catalog_.sizes[index];
  std::error_code missing;
  const uintmax_t size = std::filesystem::file_size(root_ / catalog_.FileOf(index), missing);
  return missing || size == 0 ? -1 : static_cast<int64_t>(size);
}

std::string ImageFiles::Where(int64_t index) const {
  return (catalog_.containers.empty() ? "" : name(index) + " in ") +
         (root_ / catalog_.FileOf(index)).string();
}

}  // namespace lockstep
