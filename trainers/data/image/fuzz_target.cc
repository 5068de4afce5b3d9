// libFuzzer's entry to the readers of image data that Lockstep wrote itself. The first byte chooses
// one. Each may throw InputError, and nothing else.

#include <sys/mman.h>

#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"
#include "trainers/data/image/codecs/orientation.h"
#include "trainers/data/image/datasets/label_list.h"
#include "trainers/data/image/datasets/raw_images.h"
#include "trainers/data/image/shards/shard_images.h"
#include "trainers/data/image/shards/shard_index.h"

namespace lockstep {
namespace {

constexpr char kRoot[] = "/proc/self/fd";

void Feed(char reader, std::string_view bytes) {
  const FileDescriptor file(memfd_create("input", 0));
  if (write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
  const std::string name = std::to_string(file.get());
  Listing listing;
  FileStamps& stamps = listing.stamps;
  const ListContext context{{}, stamps, listing.warnings};
  RgbxImage image;
  if (reader == 't') {
    const ShardImages images(kRoot, ListShards(kRoot, {name}, context), {}, 2048);
    for (const int64_t index : images.Order(0, 0, 3)) images.FileBytes(index);
  } else if (reader == 'i') {
    const RawImages images(kRoot, ListIdx(kRoot, name, "", stamps));
    if (images.size() > 0) images.Read(images.size() - 1, image, nullptr);
    ListIdx(kRoot, name, name, stamps);
  } else if (reader == 'l') {
    ReadLabelList(kRoot, name, context);
  } else if (bytes.starts_with("BM")) {
    DecodeBmp(bytes, image);
  } else if (bytes.size() > 1 && bytes.starts_with("P")) {
    DecodePnm(bytes, image, {});
  } else {
    ExifOrientation(bytes);
  }
}

}  // namespace
}  // namespace lockstep

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    if (size > 0) lockstep::Feed(data[0], {data + 1, size - 1});
  } catch (const lockstep::InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
