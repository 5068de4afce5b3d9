#include "trainers/data/image/shards/shard_description.h"

#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "distributed/base/printable.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "trainers/data/image/codecs/stored_pixels.h"

namespace lockstep {

std::string DescribeShards(const std::vector<std::string>& classes, TargetKind kind,
                           const PixelOptions& pixels) {
  Value::List names;
  for (const std::string& name : classes) {
    if (EscapeInvalidUtf8(name) == name) {
      names.emplace_back(name);
      continue;
    }
    Value::List bytes;
    for (const char byte : name) bytes.emplace_back(int64_t{static_cast<uint8_t>(byte)});
    names.emplace_back(std::move(bytes));
  }
  return ToJson(Value::Dict{{kShardsFormat.key, kShardsFormat.version},
                            {"target", NamesOf(kind).stored},
                            {"pixels", StorePixels(pixels)},
                            {"classes", names}},
                2) +
         "\n";
}

ShardDescription ShardDescription::Read(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / kUnfinishedFile) ||
      std::filesystem::exists(folder / ".." / kUnfinishedFile)) {
    throw InputError(folder.string(),
                     " is from a pack that has not finished; run that command again");
  }
  const std::filesystem::path file = folder / kShardsFile;
  if (!std::filesystem::is_regular_file(file)) return {};
  const std::optional<Value> json = ParseJson(FileText(file));
  ShardDescription description{.is_damaged = !json};
  if (!json || json->Find(kShardsFormat.key) == nullptr) return description;
  WhileUsing(file.string(), [&] {
    kShardsFormat.RefuseNewer(*json);
    description.kind = StoredKind(json->Or("target", "classes").AsString());
    description.pixels = StoredPixels(json->Or("pixels", {}));
    for (const Value& name : json->At("classes").AsList()) {
      std::string& text = description.classes.emplace_back(
          name.If<Value::List>() != nullptr ? "" : name.AsString());
      if (const auto* bytes = name.If<Value::List>()) {
        for (const Value& byte : *bytes) text += static_cast<char>(byte.AsInt());
      }
    }
  });
  return description;
}

}  // namespace lockstep
