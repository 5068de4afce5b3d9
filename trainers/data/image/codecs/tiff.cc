#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"
#include "trainers/data/image/codecs/orientation.h"
#include "trainers/data/image/codecs/pixel_options.h"
#include "trainers/data/image/codecs/tiff_bands.h"

namespace lockstep {
namespace {

// libtiff's I/O callbacks read the file through this.
struct Stream {
  static Stream& Of(void* handle) { return *static_cast<Stream*>(handle); }
  static tmsize_t Read(thandle_t handle, void* out, tmsize_t size) {
    Stream& stream = Of(handle);
    const size_t count = stream.bytes.copy(static_cast<char*>(out), size,
                                           std::min<toff_t>(stream.offset, stream.bytes.size()));
    stream.offset += count;
    return static_cast<tmsize_t>(count);
  }
  static toff_t Seek(thandle_t handle, toff_t offset, int from) {
    Stream& stream = Of(handle);
    return stream.offset = offset + (from == SEEK_SET   ? 0
                                     : from == SEEK_CUR ? stream.offset
                                                        : stream.bytes.size());
  }
  static int KeepError(TIFF* /*file*/, void* handle, const char* /*module*/, const char* format,
                       va_list values) {
    Stream& stream = Of(handle);
    if (stream.error[0] == 0)
      std::vsnprintf(stream.error.data(), stream.error.size(), format, values);
    return 1;
  }
  [[noreturn]] void Fail() const {
    throw InputError("the TIFF file is truncated, damaged or of a kind that is not supported (",
                     error.data(), ")");
  }

  std::string_view bytes;
  toff_t offset = 0;
  std::array<char, 1024> error{};
};

// libtiff's own conversion multiplies by alpha, and rounds 16 bits and CMYK differently from
// Pillow. `planes` point at each channel's first sample, and pixels are `step` samples apart.
void Put(const TIFFRGBAImage& reader, std::array<const uint8_t*, 4> planes, int step, Size size,
         int32_t skipped_in, int32_t skipped_out, uint32_t* out) {
  const int sample_bytes = reader.bitspersample / 8;
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(reader.tif, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const bool premultiplied =
      reader.samplesperpixel > 3 && extras > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  const bool is_grey = reader.photometric == PHOTOMETRIC_MINISBLACK;
  const int alpha = is_grey ? 1 : 3;
  const bool has_alpha = extras > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED &&
                         reader.photometric != PHOTOMETRIC_SEPARATED && planes[alpha] != nullptr &&
                         !(is_grey && step == 1);
  for (int64_t y = 0, pixel = 0; y < size.height; ++y, pixel += skipped_in, out += skipped_out) {
    for (int x = 0; x < size.width; ++x, ++pixel, ++out) {
      const auto high_byte = [&](int i) -> int {
        return planes[i][(pixel * step + 1) * sample_bytes - 1];
      };
      *out = static_cast<uint32_t>(has_alpha ? high_byte(alpha) : 255) << 24;
      for (int i = 0; i < 3; ++i) {
        int value = high_byte(is_grey ? 0 : i);
        if (reader.photometric == PHOTOMETRIC_SEPARATED) {
          value = ((255 - value) * (255 - high_byte(3)) + 127) / 255;
        } else if (premultiplied && planes[3] != nullptr) {
          value = high_byte(3) == 0 ? 0 : std::min(255, value * 255 / high_byte(3));
        }
        *out |= value << 8 * i;
      }
    }
  }
}

void PutInterleaved(TIFFRGBAImage* reader, uint32_t* out, uint32_t /*x*/, uint32_t /*y*/,
                    uint32_t width, uint32_t height, int32_t skipped_in, int32_t skipped_out,
                    unsigned char* in) {
  const auto plane = [&](int i) {
    return i < reader->samplesperpixel ? in + i * reader->bitspersample / 8 : nullptr;
  };
  Put(*reader, {plane(0), plane(1), plane(2), plane(3)}, reader->samplesperpixel,
      {static_cast<int>(width), static_cast<int>(height)}, skipped_in, skipped_out, out);
}

void PutPlanar(TIFFRGBAImage* reader, uint32_t* out, uint32_t /*x*/, uint32_t /*y*/, uint32_t width,
               uint32_t height, int32_t skipped_in, int32_t skipped_out, unsigned char* red,
               unsigned char* green, unsigned char* blue, unsigned char* alpha) {
  Put(*reader, {red, green, blue, alpha}, 1, {static_cast<int>(width), static_cast<int>(height)},
      skipped_in, skipped_out, out);
}

void ChooseConversion(TIFFRGBAImage& reader) {
  if (reader.photometric == PHOTOMETRIC_CIELAB)
    throw InputError("the TIFF file is in Lab colour, which is not supported; save it as RGB");
  const int channels = reader.photometric == PHOTOMETRIC_MINISBLACK  ? 1
                       : reader.photometric == PHOTOMETRIC_RGB       ? 3
                       : reader.photometric == PHOTOMETRIC_SEPARATED ? 4
                                                                     : 0;
  if (channels == 0 || reader.samplesperpixel < channels ||
      (reader.bitspersample != 8 && reader.bitspersample != 16))
    return;
  if (reader.isContig != 0) {
    reader.put.contig = PutInterleaved;
  } else if (channels < 4 || reader.alpha != 0) {  // Only then does libtiff read a fourth plane.
    reader.put.separate = PutPlanar;
  }
}

}  // namespace

void DecodeTiff(std::string_view bytes, RgbxImage& image, const PixelOptions& options) {
  Stream stream{bytes};
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> opening(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(opening.get(), kLargestTiffAllocation);
  TIFFOpenOptionsSetErrorHandlerExtR(opening.get(), Stream::KeepError, &stream);
  TIFFOpenOptionsSetWarningHandlerExtR(
      opening.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  const std::unique_ptr<TIFF, void (*)(TIFF*)> file(
      TIFFClientOpenExt(
          "", "rm", &stream, Stream::Read, Stream::Read, Stream::Seek, [](thandle_t) { return 0; },
          [](thandle_t handle) -> toff_t { return Stream::Of(handle).bytes.size(); }, nullptr,
          nullptr, opening.get()),
      TIFFClose);
  if (file != nullptr && NeedsBands(file.get(), options)) {
    if (!ReadBands(file.get(), options, image)) stream.Fail();
    uint16_t orientation = 1;
    TIFFGetField(file.get(), TIFFTAG_ORIENTATION, &orientation);
    return Orient(orientation, image);
  }
  TIFFRGBAImage reader{};
  if (file == nullptr ||
      TIFFRGBAImageBegin(&reader, file.get(), /*stop at errors=*/1, stream.error.data()) == 0)
    stream.Fail();
  const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> ending(&reader, TIFFRGBAImageEnd);
  image.Reset(CheckedSize(reader.width, reader.height));
  ChooseConversion(reader);
  reader.req_orientation = reader.orientation;  // libtiff can flip, but not rotate.
  if (TIFFRGBAImageGet(&reader, reinterpret_cast<uint32_t*>(image.row(0)), reader.width,
                       reader.height) == 0)
    stream.Fail();
  ShowDrawing(image);
  ApplyToBytes(options, image);
  Orient(reader.orientation, image);
}

}  // namespace lockstep
