#include <png.h>

#include <csetjmp>
#include <string>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"
#include "trainers/data/image/codecs/pixel_options.h"

namespace lockstep {
namespace {

// libpng's error callback must not return, and exceptions cannot cross C frames, so it longjmps.
struct Decoder {
  explicit Decoder(std::string_view bytes)
      : unread(bytes),
        png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail, IgnoreWarning)),
        info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, this, Read);
  }
  ~Decoder() { png_destroy_read_struct(&png, &info, nullptr); }

  [[noreturn]] static void Fail(png_structp png, const char* message) {
    static_cast<Decoder*>(png_get_error_ptr(png))->error = message;
    png_longjmp(png, 1);
  }

  static void IgnoreWarning(png_structp /*png*/, const char* /*message*/) {}

  static void Read(png_structp png, png_bytep out, size_t size) {
    std::string_view& unread = static_cast<Decoder*>(png_get_io_ptr(png))->unread;
    if (size > unread.size()) Fail(png, "the PNG file is truncated");
    unread.remove_prefix(unread.copy(reinterpret_cast<char*>(out), size));
  }

  std::string_view unread;
  std::string error;
  png_structp png;
  png_infop info;
  PixelBytes deep;  // It holds the 16-bit pixels, if they are to be scaled.
};

// This function must hold no object with a destructor, because longjmp leaves it.
bool TryDecode(Decoder& decoder, RgbxImage& image, bool keeps_depth) {
  png_structp png = decoder.png;
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  png_read_info(png, decoder.info);
  image.Reset(
      CheckedSize(png_get_image_width(png, decoder.info), png_get_image_height(png, decoder.info)));
  png_set_expand(png);
  if (keeps_depth && png_get_bit_depth(png, decoder.info) == 16) {
    decoder.deep.resize(2 * image.size().area() * RgbxImage::kPixelBytes);
  } else {
    png_set_strip_16(png);
  }
  png_set_gray_to_rgb(png);
  png_set_filler(png, 0xffff, PNG_FILLER_AFTER);  // An alpha channel lands in the same byte.
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, decoder.info);
  for (int pass = 0; pass < passes; ++pass) {
    for (int y = 0; y < image.size().height; ++y) {
      png_read_row(png,
                   decoder.deep.empty() ? image.row(y) : &decoder.deep[2 * image.row_bytes() * y],
                   nullptr);
    }
  }
  return true;
}

}  // namespace

void DecodePng(std::string_view bytes, RgbxImage& image, const PixelOptions& options) {
  Decoder decoder(bytes);
  if (!TryDecode(decoder, image, options.pixel_range.has_value())) throw InputError(decoder.error);
  if (decoder.deep.empty() || !options.pixel_range) {
    ShowDrawing(image);
    return ApplyToBytes(options, image);
  }
  for (size_t i = 0; i < decoder.deep.size() / 2; ++i) {
    image.row(0)[i] =
        options.pixel_range->ToByte(decoder.deep[2 * i] << 8 | decoder.deep[2 * i + 1]);
  }
  ApplyToBytes({.bands = options.bands}, image);
}

}  // namespace lockstep
