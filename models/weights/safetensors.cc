#include "models/weights/safetensors.h"

#include <algorithm>
#include <utility>

#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/byte_reader.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.

std::vector<int64_t> Sizes(const Value& list) {
  std::vector<int64_t> sizes;
  for (const Value& size : list.AsList()) {
    if (sizes.emplace_back(size.AsInt()) < 0) throw InputError("it has a negative size");
  }
  return sizes;
}

Value ParseTensor(const Value& entry, const SharedBytes& data) {
  const std::string& dtype = entry.At("dtype").AsString();
  const ElementType* type = FindElementType(&ElementType::safetensors, dtype);
  if (type == nullptr) return Value::Unknown{"tensor of " + dtype};
  const std::vector<int64_t> range = Sizes(entry.At("data_offsets"));
  if (range.size() != 2) throw InputError("its data_offsets are not a pair");
  const auto begin = static_cast<uint64_t>(range[0]);
  return StoredTensor::Dense(*type, Sizes(entry.At("shape")), data.Slice(begin, range[1] - begin));
}

}  // namespace

bool IsSafetensors(std::string_view bytes) {
  return bytes.size() > 8 && bytes[8] == '{' &&
         ByteReader(bytes).Read<uint64_t>() <= kMaxHeaderBytes;
}

Value ParseSafetensors(const SharedBytes& file) {
  ByteReader reader(file.view);
  const std::string_view text = reader.Take(reader.Read<uint64_t>());
  const SharedBytes data = file.Slice(reader.position(), reader.remaining());
  const Value header = ParseJson(text).value_or(Value());
  if (header.If<Value::Dict>() == nullptr) throw InputError("its safetensors header is damaged");
  Value::Dict tensors;
  for (const auto& [key, entry] : header.AsDict()) {
    const std::string& name = key.AsString();
    if (name == "__metadata__") continue;
    try {
      tensors.emplace_back(name, ParseTensor(entry, data));
    } catch (const InputError& error) {
      throw InputError("its safetensors header is damaged at the tensor ", name, ": ",
                       error.what());
    }
  }
  std::ranges::sort(tensors, {}, [](const auto& entry) { return entry.first.AsString(); });
  return tensors;
}

std::string SafetensorsDescription(std::string_view file) {
  ByteReader reader(file);
  const Value header = ParseJson(reader.Take(reader.Read<uint64_t>())).value_or(Value());
  return TextOf(header.Or("__metadata__", {}).Or("lockstep", {}));
}

void WriteSafetensors(const Value::Dict& tensors,
                      const std::function<void(std::string_view)>& write,
                      const std::string& description) {
  // The widest elements go first, so that every tensor is aligned.
  Value::Dict sorted = tensors;
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& entry) { return entry.second.AsTensor().type().bytes; });
  Value::Dict metadata = {{"format", "pt"}};
  if (!description.empty()) metadata.emplace_back("lockstep", description);
  Value::Dict header = {{"__metadata__", metadata}};
  int64_t offset = 0;
  for (const auto& [name, value] : sorted) {
    const StoredTensor& tensor = value.AsTensor();
    const int64_t begin = std::exchange(offset, offset + std::ssize(tensor.bytes()));
    header.emplace_back(
        name, Value::Dict{{"dtype", std::string(tensor.type().safetensors)},
                          {"shape", Value::List(tensor.sizes().begin(), tensor.sizes().end())},
                          {"data_offsets", Value::List{begin, offset}}});
  }
  std::string text = ToJson(header);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t length = text.size();
  write({reinterpret_cast<const char*>(&length), sizeof(length)});
  write(text);
  for (const auto& entry : sorted) write(entry.second.AsTensor().bytes());
}

void WriteSafetensorsFile(const Value::Dict& tensors, const std::filesystem::path& path) {
  AtomicFile file(path);
  WriteSafetensors(tensors, [&](std::string_view bytes) { file.Write(bytes); });
  file.Commit();
}

}  // namespace lockstep
