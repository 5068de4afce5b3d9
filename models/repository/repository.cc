#include "models/repository/repository.h"

#include <algorithm>
#include <array>
#include <set>

#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "models/io/json.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

bool CouldBeOnTheHub(const fs::path& name) {
  const std::string extension = name.extension();
  for (const char* of_files : {".tar", ".pth", ".pt", ".ckpt", ".bin", ".pkl", ".safetensors"}) {
    if (extension == of_files) return false;
  }
  std::error_code absent;
  return name.is_relative() && std::ranges::count(name.native(), '/') == 1 &&
         !fs::exists(name.parent_path(), absent);
}

}  // namespace

std::string ModelOfRun(const std::string& name) {
  const fs::path folder = name;
  std::error_code absent;
  if (name.empty() || !fs::is_regular_file(folder / "config.json", absent) ||
      ParseJson(FileText(folder / "config.json")).value_or(Value()).Find("trainer") == nullptr)
    return name;
  const bool is_text = fs::exists(folder / "args.json", absent);
  for (const char* model : is_text ? std::array{"best", "final"}
                                   : std::array{"model_best.pth.tar", "checkpoint.pth.tar"}) {
    if (fs::exists(folder / model, absent)) return folder / model;
  }
  throw InputError("the run in ", name, " has saved no model yet; finish it with --resume=", name);
}

FoundModel::FoundModel(const std::string& given, const HubOptions& hub, bool may_lack_owner)
    : name(ModelOfRun(given)) {
  std::error_code absent;
  const bool is_file = !fs::is_directory(name, absent) &&
                       (fs::exists(name, absent) || !(may_lack_owner || CouldBeOnTheHub(name)));
  if (is_file) return;
  const std::optional<fs::path> file = files.emplace(name, hub).Find("config.json");
  if (!file) files->Lacks("config.json");
  config = ReadJsonObject(*file);
}

std::vector<fs::path> FoundModel::Weights() {
  if (!files) return {name};
  for (const std::string file : {"model.safetensors", "pytorch_model.bin"}) {
    if (const auto whole = files->Find(file)) return {*whole};
    const auto index = files->Find(file + ".index.json");
    if (!index) continue;
    std::set<std::string> shards;
    WhileUsing(index->string(), [json = ReadJsonObject(*index), &shards] {
      for (const auto& entry : json.At("weight_map").AsDict())
        shards.insert(entry.second.AsString());
    });
    std::vector<fs::path> paths;
    for (const std::string& shard : shards) {
      const auto path = files->Find(shard);
      if (!path) files->Lacks(shard);
      paths.push_back(*path);
    }
    return paths;
  }
  files->Lacks("model.safetensors or pytorch_model.bin");
}

std::vector<std::string> LabelNamesIn(const Value& config) {
  const Value names = config.Or("id2label", config.Or("label_names", Value::List()));
  std::vector<std::string> labels;
  if (const auto* list = names.If<Value::List>()) {
    std::ranges::transform(*list, std::back_inserter(labels), TextOf);
  } else {
    while (labels.size() < names.AsDict().size())
      labels.push_back(TextOf(names.At(std::to_string(labels.size()))));
  }
  return labels;
}

Value::Dict LabelEntries(const std::vector<std::string>& names) {
  Value::Dict by_id, by_name;
  for (const std::string& name : names) {
    by_id.emplace_back(std::to_string(by_name.size()), name);
    by_name.emplace_back(name, std::ssize(by_name));
  }
  return {{"id2label", by_id}, {"label2id", by_name}};
}

Value ReadJsonObject(const std::filesystem::path& path) {
  return WhileUsing(path.string(), [&] {
    Value json = RequireJson(FileText(path));
    if (!json.If<Value::Dict>()) throw InputError("it is not a JSON object");
    return json;
  });
}

}  // namespace lockstep
