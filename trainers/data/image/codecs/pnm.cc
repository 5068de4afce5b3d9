#include <algorithm>
#include <charconv>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"
#include "trainers/data/image/codecs/integers.h"

namespace lockstep {
namespace {

constexpr char kTruncated[] = "the PPM or PGM file is truncated or damaged";

// Consumes blanks, comments and a number.
uint32_t NextNumber(std::string_view& text) {
  const auto skip_to = [&](size_t position) {
    text.remove_prefix(std::min(position, text.size()));
  };
  for (skip_to(text.find_first_not_of(" \t\r\n")); text.starts_with('#');
       skip_to(text.find_first_not_of(" \t\r\n"))) {
    skip_to(text.find_first_of("\r\n"));
  }
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) throw InputError(kTruncated);
  skip_to(end - text.begin());
  return number;
}

}  // namespace

void DecodePnm(std::string_view bytes, RgbxImage& image, const PixelOptions& options) {
  const bool in_text = bytes.at(1) < '5';
  const size_t channels = bytes[1] == '3' || bytes[1] == '6' ? 3 : 1;
  bytes.remove_prefix(2);
  const uint32_t width = NextNumber(bytes);
  const Size size = CheckedSize(width, NextNumber(bytes));
  const uint32_t white = NextNumber(bytes);
  const size_t sample_bytes = white > 255 && !in_text ? 2 : 1;
  if (white == 0 || white > 65535 || bytes.size() <= size.area() * channels * sample_bytes)
    throw InputError(kTruncated);
  image.Reset(size);
  const std::optional<PixelRange> deep = white > 255 ? options.pixel_range : std::nullopt;
  const Integers samples{bytes.substr(1), /*big_endian=*/true};
  for (size_t i = 0; i < size.area() * channels; ++i) {
    const uint32_t value =
        std::min(white, in_text ? NextNumber(bytes) : samples.At(i * sample_bytes, sample_bytes));
    uint8_t* const pixel = image.row(0) + i / channels * RgbxImage::kPixelBytes;
    std::fill_n(pixel + i % channels, channels == 1 ? 3 : 1,
                deep.value_or(PixelRange{0, 1.0 * white}).ToByte(value));
  }
  ApplyToBytes(deep ? PixelOptions{.bands = options.bands} : options, image);
}

}  // namespace lockstep
