#include "trainers/data/image/image_files.h"

#include "trainers/data/image/decode.h"
namespace lockstep {

void ImageFiles::Read(int64_t index, RgbxImage& image) const {
  ReadImage(folder_ / catalog_.names[index], image);
}

}  // namespace lockstep
