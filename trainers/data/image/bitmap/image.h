// Byte images in the two layouts that the kernels work on. They keep their memory when resized, so
// a loader thread that reuses them allocates nothing per image.

#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_BITMAP_IMAGE_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_BITMAP_IMAGE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "models/vision/image_size.h"
#include "trainers/data/image/bitmap/image_memory.h"

namespace lockstep {

// Kernels work in whole vectors, and may read or write this far past the end of their data.
inline constexpr size_t kSlackBytes = 128;

struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Rect&) const = default;
};

// Given an image's size, returns the region that will be used. A null function means all of it.
using Wanted = std::function<Rect(Size)>;

// Makes `bytes` hold at least `size` bytes and the slack. Returns its start. If it grows, its
// content is lost.
template <typename Bytes>
uint8_t* Reserve(Bytes& bytes, size_t size) {
  if (bytes.size() < size + kSlackBytes) {
    bytes = Bytes();  // The old and the new are never held at once, and the new is no larger than
                      // asked.
    bytes.resize(size + kSlackBytes);
  }
  return bytes.data();
}

// Rows of 4-byte pixels: red, green, blue and an unused byte.
class RgbxImage {
 public:
  static constexpr int kPixelBytes = 4;

  void Reset(Size size) {
    size_ = size;
    Reserve(bytes_, size.area() * kPixelBytes);
  }

  Size size() const { return size_; }
  size_t row_bytes() const { return static_cast<size_t>(size_.width) * kPixelBytes; }
  uint8_t* row(int y) { return bytes_.data() + y * row_bytes(); }
  const uint8_t* row(int y) const { return bytes_.data() + y * row_bytes(); }

 private:
  Size size_;
  PixelBytes bytes_;
};

// A red, a green and a blue plane, each with its own slack.
class PlanarImage {
 public:
  void Reset(Size size) {
    size_ = size;
    Reserve(bytes_, 3 * plane_stride());
  }

  Size size() const { return size_; }
  uint8_t* plane(int channel) { return bytes_.data() + channel * plane_stride(); }
  const uint8_t* plane(int channel) const { return bytes_.data() + channel * plane_stride(); }

 private:
  size_t plane_stride() const {
    return (size_.area() + 3) / 4 * 4 + kSlackBytes;
  }  // Planes start at whole words.

  Size size_;
  PixelBytes bytes_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_BITMAP_IMAGE_H_
