#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_DECODE_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_DECODE_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "trainers/data/image/bitmap/image.h"
#include "trainers/data/image/codecs/pixel_options.h"

namespace lockstep {

inline constexpr int64_t kLargestImageFile = int64_t{2} << 30;

// Throws an InputError with the cause, to which the caller adds the file's name. A large file is
// read only if it starts as an image does. A lack of descriptors, which is not the file's fault,
// throws a std::system_error.
std::string ReadImageFile(const std::filesystem::path& path);

// Detects the format from the content, and returns text such as "jpg", or "" if none is supported.
std::string_view ImageExtension(std::string_view bytes);

// Decodes JPEG, PNG, WebP, BMP, GIF, TIFF, PPM or PGM, told apart by content, to the pixels of
// Pillow's convert("RGB"), except as ShowDrawing says. Pixels outside `wanted` may be left unset.
// The caller applies `exif_rotate`. Throws an InputError with the cause.
void DecodeImage(std::string_view bytes, RgbxImage& image, const Wanted& wanted = nullptr,
                 const PixelOptions& options = {});

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_DECODE_H_
