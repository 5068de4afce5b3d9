#include "trainers/data/image/decode.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <string>

#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/jpeg.h"
#include "trainers/data/image/png.h"

namespace lockstep {
namespace {

std::string ReadBytes(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.valid() || fstat(file.get(), &status) != 0) throw InputError(LastSystemError());
  std::string bytes(status.st_size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = read(file.get(), bytes.data() + done, bytes.size() - done);
    if (count < 0) throw InputError(LastSystemError());
    if (count == 0) bytes.resize(done);
    done += count;
  }
  return bytes;
}

void Decode(std::string_view bytes, RgbxImage& image) {
  if (bytes.starts_with("\xff\xd8")) return DecodeJpeg(bytes, image);
  if (bytes.starts_with("\x89PNG")) return DecodePng(bytes, image);
  throw InputError(bytes.empty() ? "the file is empty" : "it is neither a JPEG nor a PNG file");
}

}  // namespace

void ReadImage(const std::filesystem::path& path, RgbxImage& image) {
  try {
    Decode(ReadBytes(path), image);
  } catch (const InputError& error) {
    throw InputError("cannot read the image ", path.string(), ": ", error.what(),
                     "; replace it with a JPEG or PNG file, or remove it");
  }
}

}  // namespace lockstep
