#include "trainers/data/image/codecs/formats.h"

// clang-format off: each of these needs the one before it.
#include <cstdio>
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include <algorithm>
#include <array>
#include <csetjmp>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/jpeg_huffman.h"

namespace lockstep {
namespace {

// libjpeg's error callback must not return, and exceptions cannot cross C frames, so it longjmps.
struct Decoder {
  Decoder() {
    info.err = jpeg_std_error(&errors);
    info.client_data = this;
    errors.error_exit = Fail;
    errors.emit_message = Warn;
  }
  ~Decoder() { jpeg_destroy_decompress(&info); }

  [[noreturn]] static void Fail(j_common_ptr info) {
    std::longjmp(static_cast<Decoder*>(info->client_data)->failed, 1);
  }

  // An early end of file matters only if pixel data is missing, and not just the end marker.
  static void Warn(j_common_ptr info, int /*level*/) {
    auto& decoder = *static_cast<Decoder*>(info->client_data);
    if (info->err->msg_code == JWRN_JPEG_EOF) decoder.ended = true;
    const bool incomplete = info->err->msg_code == JWRN_HIT_MARKER ||
                            decoder.info.progressive_mode != 0 || decoder.info.arith_code != 0;
    if (decoder.ended && incomplete) Fail(info);
  }

  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  std::jmp_buf failed{};
  bool ended = false;
  bool is_fast = false;
};

// This function must hold no object with a destructor, because longjmp leaves it.
bool TryDecode(Decoder& decoder, std::string_view bytes, RgbxImage& image, const Wanted& wanted) {
  jpeg_decompress_struct& info = decoder.info;
  if (setjmp(decoder.failed) != 0) return false;
  jpeg_create_decompress(&info);
  jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&info, TRUE);
  image.Reset(CheckedSize(info.image_width, info.image_height));
  info.out_color_space = info.num_components == 4 ? JCS_CMYK : JCS_EXT_RGBX;
  jpeg_start_decompress(&info);
  if (decoder.is_fast) UseFastHuffman(info);
  // A file that may be truncated is read to its end, so that it is refused whatever is wanted.
  const Size size = image.size();
  const Rect part =
      wanted && bytes.ends_with("\xff\xd9") ? wanted(size) : Rect{0, 0, size.width, size.height};
  // Chroma is smoothed across columns, so a crop needs a margin to match the whole image's pixels.
  constexpr int kMargin = 4;
  JDIMENSION left = std::max(0, part.x - kMargin);
  JDIMENSION width = std::min(size.width, part.x + part.width + kMargin) - left;
  if (width < info.output_width && width > 4 * kMargin) {
    jpeg_crop_scanline(&info, &left, &width);
  } else {
    left = 0;
  }
  if (part.y > 0) jpeg_skip_scanlines(&info, part.y);
  for (const JDIMENSION end = part.y + part.height; info.output_scanline < end;) {
    std::array<JSAMPROW, 16> rows{};
    const JDIMENSION count = std::min<JDIMENSION>(rows.size(), end - info.output_scanline);
    for (JDIMENSION i = 0; i < count; ++i)
      rows[i] = image.row(info.output_scanline + i) + left * RgbxImage::kPixelBytes;
    jpeg_read_scanlines(&info, rows.data(), count);
  }
  return true;
}

// The files store inverted inks, as Photoshop does, so a colour is the product of two channels.
void CmykToRgb(RgbxImage& image) {
  uint8_t* pixel = image.row(0);
  for (size_t i = 0; i < image.size().area(); ++i, pixel += RgbxImage::kPixelBytes) {
    for (int channel = 0; channel < 3; ++channel) {
      pixel[channel] = (pixel[channel] * pixel[3] + 127) / 255;
    }
  }
}

}  // namespace

void DecodeJpeg(std::string_view bytes, RgbxImage& image, const Wanted& wanted) {
  // libjpeg has the last word on a damaged file.
  for (const bool is_fast : {true, false}) {
    Decoder decoder;
    decoder.is_fast = is_fast;
    if (TryDecode(decoder, bytes, image, wanted)) {
      if (decoder.info.out_color_space == JCS_CMYK) CmykToRgb(image);
      return;
    }
    if (is_fast) continue;
    if (decoder.ended) throw InputError("the JPEG file is truncated");
    std::array<char, JMSG_LENGTH_MAX> message{};
    decoder.errors.format_message(reinterpret_cast<j_common_ptr>(&decoder.info), message.data());
    throw InputError(message.data());
  }
}

}  // namespace lockstep
