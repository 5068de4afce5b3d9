#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"
#include "trainers/data/image/codecs/integers.h"

namespace lockstep {
namespace {

constexpr char kTruncated[] = "the BMP file is truncated";
constexpr size_t kFileHeaderBytes = 14;
enum Compression : uint32_t { kNone, kRunsOf8, kRunsOf4, kMasks };

class Bitmap {
 public:
  explicit Bitmap(std::string_view bytes)
      : file_{bytes}, header_(file_.At(14, 4)), start_(file_.At(10, 4)) {
    if (bytes.size() < kFileHeaderBytes + std::max<size_t>(12, header_))
      throw InputError(kTruncated);
    const bool old = header_ == 12;  // This is OS/2's header.
    const int64_t height = old ? int64_t{file_.At(20, 2)} : static_cast<int32_t>(file_.At(22, 4));
    size_ = CheckedSize(file_.At(18, old ? 2 : 4), std::abs(height));
    top_down_ = height < 0;
    bits_ = file_.At(old ? 24 : 28, 2);
    compression_ = old ? kNone : file_.At(30, 4);
    palette_entry_ = old ? 3 : 4;
    const bool known_depth =
        bits_ == 1 || bits_ == 4 || (bits_ % 8 == 0 && bits_ > 0 && bits_ <= 32);
    if (!known_depth || compression_ > kMasks ||
        (has_runs() && bits_ != (compression_ == kRunsOf8 ? 8 : 4))) {
      throw InputError("the BMP file has ", bits_, " bits a pixel and compression ", compression_,
                       ", which is not supported");
    }
    if (bits_ == 16) masks_ = {0x7c00, 0x3e0, 0x1f};
    if (compression_ == kMasks) masks_ = {file_.At(54, 4), file_.At(58, 4), file_.At(62, 4)};
    if (start_ == 0)
      start_ = kFileHeaderBytes + header_ + (bits_ <= 8 ? palette_entry_ << bits_ : 0);
  }

  void Decode(RgbxImage& image) const {
    const size_t used = (size_.width * size_t{bits_} + 7) / 8;
    const size_t stride = (used + 3) / 4 * 4;
    // Two bytes make at most 255 pixels.
    const size_t least = has_runs() ? size_.area() / 128 : stride * (size_.height - 1) + used;
    if (start_ + least > file_.bytes.size()) throw InputError(kTruncated);
    image.Reset(size_);
    if (has_runs()) return DecodeRuns(image);
    for (int y = 0; y < size_.height; ++y) {
      for (int x = 0; x < size_.width; ++x) Put(image, x, y, Packed(start_ + y * stride, x));
    }
  }

 private:
  bool has_runs() const { return compression_ == kRunsOf8 || compression_ == kRunsOf4; }

  // Returns the `index`th of the bit-packed values that start at `offset`.
  uint32_t Packed(size_t offset, size_t index) const {
    const size_t bit = index * bits_;
    if (bits_ >= 8) return file_.At(offset + bit / 8, bits_ / 8);
    return file_.At(offset + bit / 8, 1) >> (8 - bits_ - bit % 8) & ((1U << bits_) - 1);
  }

  void Put(RgbxImage& image, int64_t x, int64_t y, uint32_t value) const {
    if (x >= size_.width || y >= size_.height) return;
    uint8_t* const pixel = image.row(static_cast<int>(top_down_ ? y : size_.height - 1 - y)) +
                           x * RgbxImage::kPixelBytes;
    if (bits_ <= 8) value = file_.At(kFileHeaderBytes + header_ + value * palette_entry_, 3);
    for (int channel = 0; channel < 3; ++channel) {
      const uint32_t mask = masks_[channel];
      pixel[channel] = mask == 0 ? 0 : uint64_t{value & mask} * 255 / mask;
    }
  }

  void DecodeRuns(RgbxImage& image) const {
    for (int y = 0; y < size_.height; ++y) {
      for (int x = 0; x < size_.width; ++x) Put(image, x, y, 0);
    }
    int64_t x = 0;
    int64_t y = 0;
    for (size_t at = start_; y < size_.height && (y + 1 < size_.height || x < size_.width);
         at += 2) {
      if (at + 2 > file_.bytes.size()) throw InputError(kTruncated);
      const uint32_t count = file_.At(at, 1);
      const uint32_t code = file_.At(at + 1, 1);
      if (count > 0) {
        for (uint32_t i = 0; i < count; ++i) Put(image, x++, y, Packed(at + 1, i % (8 / bits_)));
      } else if (code == 0) {  // The end of a row.
        x = 0;
        ++y;
      } else if (code == 1) {  // The end of the image.
        return;
      } else if (code == 2) {  // A jump.
        x += file_.At(at + 2, 1);
        y += file_.At(at + 3, 1);
        at += 2;
      } else {  // `code` literal values follow, padded to two bytes.
        for (uint32_t i = 0; i < code; ++i) Put(image, x++, y, Packed(at + 2, i));
        at += (code * bits_ + 15) / 16 * 2;
      }
    }
  }

  Integers file_;
  size_t header_;
  size_t start_;
  Size size_;
  bool top_down_ = false;
  uint32_t bits_ = 0;
  uint32_t compression_ = kNone;
  size_t palette_entry_ = 4;
  std::array<uint32_t, 3> masks_ = {0xff0000, 0xff00, 0xff};
};

}  // namespace

void DecodeBmp(std::string_view bytes, RgbxImage& image) { Bitmap(bytes).Decode(image); }

}  // namespace lockstep
