#include "trainers/data/image/codecs/pixel_options.h"

#include "distributed/base/input_error.h"

namespace lockstep {

std::array<int, 3> PixelOptions::ChooseBands(int count) const {
  if (bands.empty() && count == 1) return {0, 0, 0};
  if (bands.empty() && count == 3) return {0, 1, 2};
  if (bands.empty()) {
    throw InputError(
        "it has ", count,
        " bands; choose one, or those for red, green and blue, with --bands, which counts from 1");
  }
  if (std::ranges::max(bands) > count) {
    throw InputError("--bands asks for band ", std::ranges::max(bands), ", and it has ", count);
  }
  return {bands.front() - 1, bands[bands.size() / 2] - 1, bands.back() - 1};
}

void ApplyToBytes(const PixelOptions& options, RgbxImage& image) {
  PixelRange range = options.pixel_range.value_or(PixelRange());
  if (range.low < 0 || range.high > 255) range = {};
  if (options.bands.empty() && range.low == 0 && range.high == 255) return;
  const std::array<int, 3> bands = options.ChooseBands(3);
  std::array<uint8_t, 256> levels{};
  for (size_t value = 0; value < levels.size(); ++value) levels[value] = range.ToByte(value);
  uint8_t* pixel = image.row(0);
  for (size_t i = 0; i < image.size().area(); ++i, pixel += RgbxImage::kPixelBytes) {
    std::ranges::copy(
        std::array{levels[pixel[bands[0]]], levels[pixel[bands[1]]], levels[pixel[bands[2]]]},
        pixel);
  }
}

bool IsBlackOrFlat(const RgbxImage& image) {
  constexpr int kBrightestBlack = 20;  // 12-bit samples in 16 bits reach 15.
  constexpr int kWidestFlat = 3;
  const uint8_t* const first = image.row(0);
  bool black = true;
  bool flat = true;
  for (size_t i = 0; i < image.size().area() && (black || flat); ++i) {
    for (int channel = 0; channel < 3; ++channel) {
      const int value = first[i * RgbxImage::kPixelBytes + channel];
      black &= value <= kBrightestBlack;
      flat &= std::abs(value - first[channel]) <= kWidestFlat;
    }
  }
  return black || flat;
}

void ShowDrawing(RgbxImage& image) {
  if (!IsBlackOrFlat(image)) return;
  uint8_t* pixel = image.row(0);
  const int ground = pixel[0] + pixel[1] + pixel[2] < 3 * 128 ? 255 : 0;
  for (size_t i = 0; i < image.size().area(); ++i, pixel += RgbxImage::kPixelBytes) {
    for (int channel = 0; channel < 3; ++channel)
      pixel[channel] = (pixel[channel] * pixel[3] + ground * (255 - pixel[3]) + 127) / 255;
  }
}

}  // namespace lockstep
