#include "trainers/data/image/codecs/decode.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"
#include "trainers/data/read_at.h"

namespace lockstep {
namespace {

using namespace std::string_view_literals;  // NOLINT(google-build-using-namespace)

constexpr int64_t kReadWithoutLooking = 16 << 20;

bool HasAt(std::string_view bytes, size_t offset, std::string_view text) {
  return offset <= bytes.size() && bytes.substr(offset).starts_with(text);
}

std::string WhyNot(std::string_view bytes) {
  if (bytes.empty()) return "the file is empty";
  std::string_view what = "none of JPEG, PNG, WebP, BMP, GIF, TIFF and PPM";
  if (HasAt(bytes, 4, "ftyp")) what = "a HEIC, AVIF or video file, which is not supported";
  if (bytes.starts_with("<")) what = "a web page or other markup, and no image";
  if (bytes.starts_with("version https://git-lfs")) what = "a Git LFS pointer, and no image";
  return absl::StrCat("it is ", what);
}

}  // namespace

std::string ReadImageFile(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.valid() || fstat(file.get(), &status) != 0) FailToOpen(path);
  if (!S_ISREG(status.st_mode)) throw InputError("it is a folder, a pipe or a device");
  if (status.st_size > kReadWithoutLooking) {
    if (const std::string head = ReadAt(file, 0, 64); ImageExtension(head).empty())
      throw InputError(WhyNot(head));
    if (status.st_size > kLargestImageFile) {
      throw InputError("it has ", status.st_size >> 20, " MB, above the limit of ",
                       kLargestImageFile >> 20);
    }
  }
  return ReadAt(file, 0, status.st_size);
}

std::string_view ImageExtension(std::string_view bytes) {
  if (bytes.starts_with("\xff\xd8")) return "jpg";
  if (bytes.starts_with("\x89PNG")) return "png";
  if (bytes.starts_with("RIFF") && HasAt(bytes, 8, "WEBP")) return "webp";
  if (bytes.starts_with("BM")) return "bmp";
  if (bytes.starts_with("GIF8")) return "gif";
  for (const std::string_view start : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (bytes.starts_with(start)) return "tiff";
  }
  for (const char* start : {"P2", "P3", "P5", "P6"}) {
    if (bytes.starts_with(start)) return "ppm";
  }
  return "";
}

void DecodeImage(std::string_view bytes, RgbxImage& image, const Wanted& wanted,
                 const PixelOptions& options) {
  const std::string_view format = ImageExtension(bytes);
  if (format.empty()) throw InputError(WhyNot(bytes));
  if (format == "png") return DecodePng(bytes, image, options);
  if (format == "tiff") return DecodeTiff(bytes, image, options);
  if (format == "ppm") return DecodePnm(bytes, image, options);
  if (format == "jpg") DecodeJpeg(bytes, image, wanted);
  if (format == "webp") DecodeWebp(bytes, image);
  if (format == "bmp") DecodeBmp(bytes, image);
  if (format == "gif") DecodeGif(bytes, image);
  if (format == "webp" || format == "gif") ShowDrawing(image);
  ApplyToBytes(options, image);
}

}  // namespace lockstep
