#include "trainers/data/image/codecs/orientation.h"

#include <algorithm>
#include <cstring>

#include "trainers/data/image/codecs/integers.h"

namespace lockstep {
namespace {

constexpr uint32_t kOrientationTag = 0x112;
constexpr std::string_view kExifPrefix("Exif\0\0", 6);

std::string_view Part(std::string_view bytes, size_t offset, size_t size) {
  return bytes.substr(std::min(offset, bytes.size()), size);
}

std::string_view FindExif(std::string_view file) {
  const Integers big{file, /*big_endian=*/true};
  if (file.starts_with("\xff\xd8")) {
    for (size_t at = 2; big.At(at, 1) == 0xff && big.At(at, 2) != 0xffda;
         at += 2 + big.At(at + 2, 2)) {
      const std::string_view segment = Part(file, at + 4, big.At(at + 2, 2));
      if (big.At(at, 2) == 0xffe1 && segment.starts_with(kExifPrefix)) return segment;
    }
  } else if (file.starts_with("\x89PNG")) {
    for (size_t at = 8; at < file.size(); at += size_t{12} + big.At(at, 4)) {
      if (Part(file, at + 4, 4) == "eXIf") return Part(file, at + 8, big.At(at, 4));
    }
  } else if (file.starts_with("RIFF")) {
    for (size_t at = 12, size = 0; at < file.size(); at += 8 + size + size % 2) {
      size = Integers{file}.At(at + 4, 4);
      if (Part(file, at, 4) == "EXIF") return Part(file, at + 8, size);
    }
  }
  return {};
}

}  // namespace

int ExifOrientation(std::string_view file) {
  std::string_view exif = FindExif(file);
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  const Integers tags{exif, exif.starts_with("MM")};
  const size_t directory = tags.At(4, 4);
  for (size_t i = 0, entry = directory + 2; i < tags.At(directory, 2); ++i, entry += 12) {
    if (tags.At(entry, 2) != kOrientationTag) continue;
    const uint32_t value =
        tags.At(entry + 8, tags.At(entry + 2, 2) == 4 ? 4 : 2);  // A long or a short.
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

void Orient(int orientation, RgbxImage& image) {
  if (orientation < 2 || orientation > 8) return;
  const auto [width, height] = image.size();
  const bool transposes = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  RgbxImage upright;
  upright.Reset(transposes ? Size{height, width} : image.size());
  for (int y = 0; y < height; ++y) {
    const uint8_t* const row = image.row(from_bottom ? height - 1 - y : y);
    for (int x = 0; x < width; ++x) {
      std::memcpy(upright.row(transposes ? x : y) + (transposes ? y : x) * RgbxImage::kPixelBytes,
                  row + (from_right ? width - 1 - x : x) * RgbxImage::kPixelBytes,
                  RgbxImage::kPixelBytes);
    }
  }
  image = std::move(upright);
}

}  // namespace lockstep
