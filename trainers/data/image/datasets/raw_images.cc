#include "trainers/data/image/datasets/raw_images.h"

#include <zlib.h>

#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "distributed/base/activity.h"
#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"
#include "trainers/data/image/codecs/integers.h"
#include "trainers/data/image/codecs/pixel_options.h"
#include "trainers/data/tables/line_reader.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr int kCifarSide = 32;
constexpr uint32_t kIdxBytes = 0x800;  // The magic number is this plus the number of dimensions.

std::string ReadUnzipped(const fs::path& path) {
  if (std::error_code absent; fs::is_other(path, absent))
    throw InputError(path.string(), " is a pipe or a device, and no file");
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (file == nullptr) throw InputError("cannot read ", path.string(), ": ", LastSystemError());
  std::string bytes;
  std::string chunk(1 << 16, '\0');
  for (int count = 0; (count = gzread(file.get(), chunk.data(), chunk.size())) > 0; NoteProgress())
    bytes.append(chunk, 0, count);
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error != Z_OK) throw InputError(path.string(), " is truncated or damaged; download it again");
  return bytes;
}

void AddImage(Catalog& catalog, int64_t offset) {
  catalog.names.push_back(absl::StrFormat("%08d", catalog.names.size()));
  catalog.container.push_back(static_cast<int32_t>(catalog.containers.size() - 1));
  catalog.offsets.push_back(offset);
}

void NameClassesByNumber(Catalog& catalog) {
  for (const int32_t label : catalog.labels) {
    while (std::ssize(catalog.classes) <= label)
      catalog.classes.push_back(std::to_string(catalog.classes.size()));
  }
}

}  // namespace

Catalog ListCifar(const fs::path& root, const std::vector<std::string>& files, int label_bytes,
                  const std::string& names, FileStamps& stamps) {
  Catalog catalog{.raw_shape = {3, kCifarSide, kCifarSide}};
  const size_t record = label_bytes + 3 * kCifarSide * kCifarSide;
  for (const std::string& file : files) {
    stamps.Add(root / file);
    const std::string bytes = ReadUnzipped(root / file);
    if (bytes.empty() || bytes.size() % record != 0) {
      throw InputError((root / file).string(), " is not made of CIFAR records of ", record,
                       " bytes; download it again");
    }
    catalog.containers.push_back(file);
    for (size_t start = label_bytes; start < bytes.size(); start += record) {
      AddImage(catalog, static_cast<int64_t>(start));
      catalog.labels.push_back(static_cast<uint8_t>(bytes[start - 1]));
    }
  }
  stamps.Add(root / names);
  if (fs::is_regular_file(root / names)) {
    WhileUsing((root / names).string(), [&] {
      LineReader lines(root / names);
      for (std::string line; lines.Next(line);) {
        if (absl::StripAsciiWhitespace(&line); !line.empty()) catalog.classes.push_back(line);
      }
    });
  }
  NameClassesByNumber(catalog);
  return catalog;
}

Catalog ListIdx(const fs::path& root, const std::string& images, const std::string& labels,
                FileStamps& stamps) {
  stamps.Add(root / images);
  const std::string pixels = ReadUnzipped(root / images);
  const Integers header{pixels, /*big_endian=*/true};
  const size_t count = header.At(4, 4);
  const Size size = WhileUsing((root / images).string(), [&] {
    if (header.At(0, 4) != kIdxBytes + 3)
      throw InputError("it is not an IDX file of grey images in bytes");
    const Size each = CheckedSize(header.At(12, 4), header.At(8, 4));
    if (pixels.size() != 16 + count * each.area())
      throw InputError("its length is not that of its ", count, " images");
    return each;
  });
  Catalog catalog{.containers = {images}, .raw_shape = {1, size.height, size.width}};
  for (size_t i = 0; i < count; ++i) AddImage(catalog, static_cast<int64_t>(16 + i * size.area()));
  if (labels.empty()) return catalog;

  stamps.Add(root / labels);
  const std::string numbers = ReadUnzipped(root / labels);
  if (Integers{numbers, true}.At(0, 4) != kIdxBytes + 1 || numbers.size() != 8 + count) {
    throw InputError((root / labels).string(), " is not an IDX file of one byte for each of the ",
                     count, " images in ", images);
  }
  for (const char label : numbers.substr(8)) catalog.labels.push_back(static_cast<uint8_t>(label));
  NameClassesByNumber(catalog);
  return catalog;
}

RawImages::RawImages(const fs::path& root, Catalog catalog, PixelOptions options)
    : ImageFiles(root, std::move(catalog), std::move(options)) {
  for (const std::string& file : catalog_.containers)
    contents_.push_back(ReadUnzipped(root / file));
}

int RawImages::Read(int64_t index, RgbxImage& image, const Wanted& /*wanted*/) const {
  const size_t planes = catalog_.raw_shape[0];
  image.Reset({catalog_.raw_shape[2], catalog_.raw_shape[1]});
  const size_t area = image.size().area();
  const std::string& content = contents_[catalog_.container[index]];
  if (catalog_.offsets[index] + planes * area > content.size()) {
    throw InputError("cannot read the image ", name(index), ": ",
                     (root_ / catalog_.FileOf(index)).string(), " is truncated");
  }
  for (size_t channel = 0; channel < 3; ++channel) {
    const char* const plane = content.data() + catalog_.offsets[index] + channel % planes * area;
    for (size_t i = 0; i < area; ++i) image.row(0)[i * RgbxImage::kPixelBytes + channel] = plane[i];
  }
  ApplyToBytes(options_, image);
  return 1;
}

}  // namespace lockstep
