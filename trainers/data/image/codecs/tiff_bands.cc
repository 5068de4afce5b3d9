#include "trainers/data/image/codecs/tiff_bands.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"

namespace lockstep {
namespace {

template <typename T>
T Tag(TIFF* file, uint32_t tag, T value = 0) {
  TIFFGetFieldDefaulted(file, tag, &value);
  return value;
}

struct Samples {
  explicit Samples(TIFF* file)
      : count(Tag<uint16_t>(file, TIFFTAG_SAMPLESPERPIXEL)),
        bits(Tag<uint16_t>(file, TIFFTAG_BITSPERSAMPLE)),
        format(Tag<uint16_t>(file, TIFFTAG_SAMPLEFORMAT)),
        photometric(Tag<uint16_t>(file, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
    uint16_t extras = 0;
    const uint16_t* kinds = nullptr;
    TIFFGetField(file, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    const auto alphas =
        extras - std::ranges::count(std::span(kinds, extras), EXTRASAMPLE_UNSPECIFIED);
    visible =
        photometric == PHOTOMETRIC_RGB ? std::min(3, count) : count - static_cast<int>(alphas);
    if (format == SAMPLEFORMAT_VOID) format = SAMPLEFORMAT_UINT;
  }

  bool is_plain() const { return format == SAMPLEFORMAT_UINT && bits <= 16; }

  int count, bits, format, photometric;
  int visible;  // The bands of its colour or, if it has none, all but transparency.
};

template <typename T>
double Load(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return static_cast<double>(value);
}

using Loader = double (*)(const uint8_t*);

Loader LoaderFor(const Samples& samples) {
  const auto by_size = [&](Loader of8, Loader of16, Loader of32, Loader of64) {
    return samples.bits == 8    ? of8
           : samples.bits == 16 ? of16
           : samples.bits == 32 ? of32
           : samples.bits == 64 ? of64
                                : nullptr;
  };
  const Loader loader = samples.format == SAMPLEFORMAT_UINT
                            ? by_size(Load<uint8_t>, Load<uint16_t>, Load<uint32_t>, Load<uint64_t>)
                        : samples.format == SAMPLEFORMAT_INT
                            ? by_size(Load<int8_t>, Load<int16_t>, Load<int32_t>, Load<int64_t>)
                        : samples.format == SAMPLEFORMAT_IEEEFP
                            ? by_size(nullptr, Load<_Float16>, Load<float>, Load<double>)
                            : nullptr;
  if (loader == nullptr)
    throw InputError("its samples of ", samples.bits, " bits are of a kind that is not supported");
  return loader;
}

PixelRange RangeFor(const Samples& samples, const PixelOptions& options) {
  const std::optional<PixelRange>& given = options.pixel_range;
  if (samples.is_plain() && samples.bits == 8)
    return given && given->low >= 0 && given->high <= 255 ? *given : PixelRange();
  if (given) return *given;
  if (samples.is_plain()) return {127.5, 127.5 + 255 * 256};  // This rounds to the high byte.
  throw InputError("its samples are ",
                   samples.format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                   : samples.format == SAMPLEFORMAT_INT  ? "signed"
                                                         : "wide",
                   " numbers of ", samples.bits,
                   " bits; give the values for black and white with --pixel_range=LOW,HIGH");
}

}  // namespace

bool NeedsBands(TIFF* file, const PixelOptions& options) {
  const Samples samples(file);
  if (samples.photometric > PHOTOMETRIC_RGB) return false;  // Such as a palette, CMYK or YCbCr.
  return !samples.is_plain() || (samples.photometric != PHOTOMETRIC_RGB && samples.visible > 1) ||
         (options.changes_values() && samples.bits >= 8);
}

bool ReadBands(TIFF* file, const PixelOptions& options, RgbxImage& image) {
  const Samples samples(file);
  const Loader load = LoaderFor(samples);
  const PixelRange range = RangeFor(samples, options);
  const std::array<int, 3> bands =
      options.ChooseBands(options.bands.empty() ? samples.visible : samples.count);
  const Size size = CheckedSize(Tag<uint32_t>(file, TIFFTAG_IMAGEWIDTH),
                                Tag<uint32_t>(file, TIFFTAG_IMAGELENGTH));
  image.Reset(size);

  // A strip is read as a tile that is as wide as the image.
  const bool tiled = TIFFIsTiled(file) != 0;
  const bool planar = Tag<uint16_t>(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int64_t width = tiled ? Tag<uint32_t>(file, TIFFTAG_TILEWIDTH) : size.width;
  const int64_t height = Tag<uint32_t>(file, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
  const int64_t sample_bytes = samples.bits / 8;
  const int64_t pixel_bytes = sample_bytes * (planar ? 1 : samples.count);
  const tmsize_t tile_bytes = tiled ? TIFFTileSize(file) : TIFFStripSize(file);
  if (width <= 0 || height <= 0 || tile_bytes <= 0 || tile_bytes > kLargestTiffAllocation)
    return false;
  PixelBytes tile(tile_bytes);
  const uint8_t inverted = samples.photometric == PHOTOMETRIC_MINISWHITE ? 255 : 0;
  for (int64_t top = 0; top < size.height; top += height) {
    for (int64_t left = 0; left < size.width; left += width) {
      const int64_t rows = std::min(height, size.height - top);
      for (int channel = 0; channel < 3; ++channel) {
        if (planar || channel == 0) {
          const uint16_t plane = planar ? bands[channel] : 0;
          const tmsize_t read = tiled
                                    ? TIFFReadTile(file, tile.data(), left, top, 0, plane)
                                    : TIFFReadEncodedStrip(file, TIFFComputeStrip(file, top, plane),
                                                           tile.data(), tile_bytes);
          if (read < rows * width * pixel_bytes) return false;
        }
        for (int64_t y = 0; y < rows; ++y) {
          const uint8_t* in =
              tile.data() + y * width * pixel_bytes + (planar ? 0 : bands[channel] * sample_bytes);
          for (int64_t x = left; x < std::min<int64_t>(left + width, size.width);
               ++x, in += pixel_bytes) {
            image.row(static_cast<int>(top + y))[x * RgbxImage::kPixelBytes + channel] =
                range.ToByte(load(in)) ^ inverted;
          }
        }
      }
    }
  }
  return true;
}

}  // namespace lockstep
