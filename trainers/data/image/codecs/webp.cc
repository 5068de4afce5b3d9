#include <webp/decode.h>
#include <webp/demux.h>

#include <cstring>
#include <memory>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"

namespace lockstep {

void DecodeWebp(std::string_view bytes, RgbxImage& image) {
  constexpr char kDamaged[] = "the WebP file is truncated or damaged";
  const WebPData data{reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
  WebPBitstreamFeatures features{};
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK)
    throw InputError(kDamaged);
  image.Reset(CheckedSize(features.width, features.height));
  const size_t size = image.size().area() * RgbxImage::kPixelBytes;
  if (features.has_animation == 0) {
    if (WebPDecodeRGBAInto(data.bytes, data.size, image.row(0), size,
                           static_cast<int>(image.row_bytes())) == nullptr)
      throw InputError(kDamaged);
    return;
  }
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  uint8_t* canvas = nullptr;
  int time = 0;
  if (decoder == nullptr || WebPAnimDecoderGetNext(decoder.get(), &canvas, &time) == 0)
    throw InputError(kDamaged);
  std::memcpy(image.row(0), canvas, size);
}

}  // namespace lockstep
