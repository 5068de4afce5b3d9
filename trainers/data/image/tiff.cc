#include "trainers/data/image/tiff.h"

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "distributed/base/input_error.h"
#include "trainers/data/image/orientation.h"
#include "trainers/data/image/pixel_limit.h"
namespace lockstep {
namespace {

constexpr tmsize_t kLargestAllocation = tmsize_t{4} << 30;

// The file as libtiff's callbacks see it.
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

// libtiff's own conversion multiplies by alpha, and rounds 16 bits and inks in other ways than
// Pillow.
void PutPixels(TIFFRGBAImage* reader, uint32_t* out, uint32_t /*x*/, uint32_t /*y*/, uint32_t width,
               uint32_t height, int32_t skipped_in, int32_t skipped_out, unsigned char* in) {
  const int sample_bytes = reader->bitspersample / 8;
  const int pixel_bytes = reader->samplesperpixel * sample_bytes;
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(reader->tif, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const bool premultiplied =
      reader->samplesperpixel > 3 && extras > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
  for (; height > 0; --height, in += skipped_in * pixel_bytes, out += skipped_out) {
    for (uint32_t x = 0; x < width; ++x, in += pixel_bytes, ++out) {
      const auto sample = [&](int i) -> int {
        return in[(i + 1) * sample_bytes - 1];
      };  // Its high byte.
      *out = 0;
      for (int i = 0; i < 3; ++i) {
        int value = sample(reader->photometric == PHOTOMETRIC_MINISBLACK ? 0 : i);
        if (reader->photometric == PHOTOMETRIC_SEPARATED) {
          value = ((255 - value) * (255 - sample(3)) + 127) / 255;
        } else if (premultiplied) {
          value = sample(3) == 0 ? 0 : std::min(255, value * 255 / sample(3));
        }
        *out |= value << 8 * i;
      }
    }
  }
}

bool SuitsPutPixels(const TIFFRGBAImage& reader) {
  const int channels = reader.photometric == PHOTOMETRIC_MINISBLACK  ? 1
                       : reader.photometric == PHOTOMETRIC_RGB       ? 3
                       : reader.photometric == PHOTOMETRIC_SEPARATED ? 4
                                                                     : 0;
  return reader.isContig != 0 && channels > 0 && reader.samplesperpixel >= channels &&
         (reader.bitspersample == 8 || reader.bitspersample == 16);
}

}  // namespace

void DecodeTiff(std::string_view bytes, RgbxImage& image) {
  Stream stream{bytes};
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kLargestAllocation);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), Stream::KeepError, &stream);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  const std::unique_ptr<TIFF, void (*)(TIFF*)> file(
      TIFFClientOpenExt(
          "", "rm", &stream, Stream::Read, Stream::Read, Stream::Seek, [](thandle_t) { return 0; },
          [](thandle_t handle) -> toff_t { return Stream::Of(handle).bytes.size(); }, nullptr,
          nullptr, options.get()),
      TIFFClose);
  TIFFRGBAImage reader{};
  if (file == nullptr ||
      TIFFRGBAImageBegin(&reader, file.get(), /*stop at errors=*/1, stream.error.data()) == 0)
    stream.Fail();
  const std::unique_ptr<TIFFRGBAImage, void (*)(TIFFRGBAImage*)> ending(&reader, TIFFRGBAImageEnd);
  image.Reset(CheckedSize(reader.width, reader.height));
  if (SuitsPutPixels(reader)) reader.put.contig = PutPixels;
  reader.req_orientation = reader.orientation;  // It can flip, but not turn.
  if (TIFFRGBAImageGet(&reader, reinterpret_cast<uint32_t*>(image.row(0)), reader.width,
                       reader.height) == 0)
    stream.Fail();
  Orient(reader.orientation, image);
}

}  // namespace lockstep
