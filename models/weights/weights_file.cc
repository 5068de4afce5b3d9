#include "models/weights/weights_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "distributed/base/file_descriptor.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"
#include "models/weights/safetensors.h"
#include "models/weights/torch_objects.h"
#include "models/weights/zip_reader.h"

namespace lockstep {
namespace {

// This is torch's magic number 0x1950a86a20f9469cfc6c, pickled. A frame header may precede it.
constexpr std::string_view kLegacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

bool IsZip(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }

Value ParseZip(const SharedBytes& file) {
  const auto members = ReadZip(file);
  constexpr std::string_view kPickle = "/data.pkl";
  for (const auto& [name, bytes] : members) {
    if (!name.ends_with(kPickle) || name.find('/') != name.size() - kPickle.size()) continue;
    const std::string folder = name.substr(0, name.find('/') + 1);
    if (members.contains(folder + "constants.pkl")) {
      throw InputError("it is a TorchScript archive; save the model's state_dict() instead");
    }
    if (const auto order = members.find(folder + "byteorder");
        order != members.end() && order->second.view == "big") {
      throw InputError("it is from a big-endian machine; save it again on a little-endian one");
    }
    const std::string prefix = folder + "data/";
    Storages storages;
    for (const auto& [path, data] : members) {
      if (path.starts_with(prefix)) storages.emplace(path.substr(prefix.size()), data);
    }
    ByteReader reader(bytes.view);
    return InterpretPickle(ReadPickle(reader), storages);
  }
  throw InputError("it is a zip archive, but not one that torch.save wrote");
}

// The file has five pickles: the magic number, a version, system information, the object, and the
// keys of the storages. Each storage follows, after its element count.
Value ParseLegacy(const SharedBytes& file) {
  ByteReader reader(file.view);
  for (int i = 0; i < 3; ++i) ReadPickle(reader);
  const Pickle object = ReadPickle(reader);
  const Value keys = InterpretPickle(ReadPickle(reader), {});
  const auto types = StorageTypes(object);
  Storages storages;
  for (const Value& key : keys.AsList()) {
    const auto type = types.find(key.AsString());
    if (type == types.end() || type->second == nullptr) {
      throw InputError("it holds a tensor of an unknown element type");
    }
    const auto count = reader.Read<uint64_t>();
    const size_t start = reader.position();
    for (int i = 0; i < type->second->bytes; ++i) reader.Take(count);  // A product could overflow.
    storages.emplace(key.AsString(), file.Slice(start, reader.position() - start));
  }
  return InterpretPickle(object, storages);
}

SharedBytes Map(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.valid() || fstat(file.get(), &status) != 0) throw InputError(LastSystemError());
  if (!S_ISREG(status.st_mode)) throw InputError("it is not a file; name the checkpoint itself");
  const size_t size = status.st_size;
  if (size == 0) return {};
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) throw InputError(LastSystemError());
  return {{static_cast<const char*>(data), size},
          std::shared_ptr<void>(data, [size](void* start) { munmap(start, size); })};
}

}  // namespace

bool IsTorchFile(std::string_view bytes) {
  return IsZip(bytes) || (bytes.starts_with('\x80') &&
                          bytes.substr(0, 32).find(kLegacyMagic) != std::string_view::npos);
}

Value ParseTorchFile(const SharedBytes& file) {
  return IsZip(file.view) ? ParseZip(file) : ParseLegacy(file);
}

WeightsFile::WeightsFile(std::filesystem::path path) : path_(std::move(path)) {
  try {
    content_ = ParseWeights(bytes_ = Map(path_));
  } catch (const InputError& error) {
    throw InputError("cannot read ", path_.string(), ": ", error.what());
  }
}

WeightsFile::WeightsFile(std::filesystem::path path, SharedBytes bytes)
    : path_(std::move(path)), bytes_(std::move(bytes)), content_(ParseWeights(bytes_)) {}

WeightsFile WeightsFile::Joined(const std::vector<std::filesystem::path>& shards) {
  WeightsFile whole(shards.at(0));
  if (shards.size() == 1) return whole;
  Value::Dict tensors;
  for (const std::filesystem::path& shard : shards) {
    WeightsFile(shard).Use([&](const Value& content) {
      tensors.insert(tensors.end(), content.AsDict().begin(), content.AsDict().end());
    });
  }
  whole.content_ = std::move(tensors);
  return whole;
}

Value WeightsFile::Description() const {
  std::string text;
  if (IsSafetensors(bytes())) {
    text = SafetensorsDescription(bytes());
  } else if (IsZip(bytes())) {
    for (const auto& [name, member] : ReadZip(bytes_)) {
      if (name.ends_with("/lockstep.json")) text = member.view;
    }
  }
  return ParseJson(text).value_or(Value());
}

Value ParseWeights(const SharedBytes& bytes) {
  if (IsSafetensors(bytes.view)) return ParseSafetensors(bytes);
  if (IsTorchFile(bytes.view)) return ParseTorchFile(bytes);
  if (bytes.view.empty()) throw InputError("it is empty");
  if (bytes.view.starts_with("version https://git-lfs")) {
    throw InputError("it is a Git LFS pointer; fetch the real file with `git lfs pull`");
  }
  if (bytes.view.starts_with("\x1f\x8b")) throw InputError("it is gzipped; unpack it first");
  throw InputError("it is neither a torch.save nor a safetensors file");
}

}  // namespace lockstep
