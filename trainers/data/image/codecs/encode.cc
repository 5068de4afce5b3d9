#include "trainers/data/image/codecs/encode.h"

#include <png.h>
#include <turbojpeg.h>

#include <memory>
#include <stdexcept>

namespace lockstep {

std::string EncodePng(const uint8_t* rgb, Size size, bool hasty) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(size.width),
                  .height = static_cast<png_uint_32>(size.height),
                  .format = PNG_FORMAT_RGB,
                  .flags = hasty ? PNG_IMAGE_FLAG_FAST : 0U};
  std::string bytes(size.area() * 4 + size.height + 1024,
                    '\0');  // More than incompressible pixels need.
  png_alloc_size_t length = bytes.size();
  if (png_image_write_to_memory(&image, bytes.data(), &length, 0, rgb, 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot encode a PNG file: ") + image.message);
  }
  return bytes.substr(0, length);
}

std::string EncodeJpeg(const uint8_t* rgb, Size size, int quality) {
  const std::unique_ptr<void, void (*)(tjhandle)> encoder(tj3Init(TJINIT_COMPRESS), tj3Destroy);
  tj3Set(encoder.get(), TJPARAM_QUALITY, quality);
  tj3Set(encoder.get(), TJPARAM_SUBSAMP, TJSAMP_420);
  tj3Set(encoder.get(), TJPARAM_NOREALLOC, 1);
  std::string bytes(tj3JPEGBufSize(size.width, size.height, TJSAMP_420), '\0');
  auto* out = reinterpret_cast<unsigned char*>(bytes.data());
  size_t length = bytes.size();
  if (tj3Compress8(encoder.get(), rgb, size.width, 0, size.height, TJPF_RGB, &out, &length) != 0) {
    throw std::runtime_error(std::string("cannot encode a JPEG file: ") +
                             tj3GetErrorStr(encoder.get()));
  }
  return bytes.substr(0, length);
}

}  // namespace lockstep
