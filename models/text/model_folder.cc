#include "models/text/model_folder.h"

#include <fstream>
#include <set>
#include <sstream>

#include "distributed/base/input_error.h"
#include "models/text/text_config.h"
#include "models/text/tokenizer/vocabulary_files.h"
#include "models/weights/atomic_file.h"
#include "models/weights/json.h"
#include "models/weights/safetensors.h"
#include "models/weights/weights_file.h"

namespace lockstep {
namespace {

std::string ReadAll(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

Value ReadJson(const std::filesystem::path& path) {
  std::optional<Value> json = ParseJson(ReadAll(path));
  if (!json || !json->If<Value::Dict>()) throw InputError(path.string(), " is not a JSON object");
  return std::move(*json);
}

Value ReadTokenizer(ModelFiles& files) {
  if (const auto whole = files.Find("tokenizer.json")) return ReadJson(*whole);
  const std::string subject = "the vocabulary of " + files.name();
  if (const auto pieces = files.Find("vocab.txt")) {
    return WhileUsing(subject, [&] { return DescribeWordPiece(ReadAll(*pieces)); });
  }
  const auto vocabulary = files.Find("vocab.json");
  const auto merges = files.Find("merges.txt");
  if (!vocabulary || !merges)
    files.Lacks("tokenizer.json, vocab.txt, or vocab.json with merges.txt");
  return WhileUsing(subject,
                    [&] { return DescribeBytePairs(ReadJson(*vocabulary), ReadAll(*merges)); });
}

std::vector<std::filesystem::path> FindWeights(ModelFiles& files) {
  for (const std::string name : {"model.safetensors", "pytorch_model.bin"}) {
    if (const auto whole = files.Find(name)) return {*whole};
    const auto index = files.Find(name + ".index.json");
    if (!index) continue;
    std::set<std::string> shards;
    WhileUsing(index->string(), [json = ReadJson(*index), &shards] {
      for (const auto& entry : json.At("weight_map").AsDict())
        shards.insert(entry.second.AsString());
    });
    std::vector<std::filesystem::path> paths;
    for (const std::string& shard : shards) {
      const auto path = files.Find(shard);
      if (!path) files.Lacks(shard);
      paths.push_back(*path);
    }
    return paths;
  }
  files.Lacks("model.safetensors or pytorch_model.bin");
}

}  // namespace

ModelFolder ModelFolder::Open(ModelFiles& files) {
  const auto config = files.Find("config.json");
  if (!config) files.Lacks("config.json");
  ModelFolder model{.name = files.name(), .config = ReadJson(*config)};
  WhileUsing("the config.json of " + model.name, [&] { TextConfig::FromJson(model.config); });
  if (const auto settings = files.Find("tokenizer_config.json"))
    model.tokenizer_settings = ReadJson(*settings);
  model.tokenizer = WithSettings(ReadTokenizer(files), model.tokenizer_settings);
  for (const std::filesystem::path& path : FindWeights(files)) {
    WeightsFile(path).Use([&](const Value& content) {
      model.tensors.insert(model.tensors.end(), content.AsDict().begin(), content.AsDict().end());
    });
  }
  return model;
}

std::vector<std::string> ModelFolder::LabelNames() const {
  const Value names = config.Or("id2label", Value::Dict());
  return WhileUsing("the id2label of " + name, [&] {
    std::vector<std::string> labels;
    while (labels.size() < names.AsDict().size())
      labels.push_back(names.At(std::to_string(labels.size())).AsString());
    return labels;
  });
}

void ModelFolder::Save(const std::filesystem::path& folder, const Value::Dict& state,
                       const std::vector<std::string>& labels) const {
  Value::Dict by_id;
  Value::Dict by_name;
  for (const std::string& label : labels) {
    by_id.emplace_back(std::to_string(by_name.size()), label);
    by_name.emplace_back(label, std::ssize(by_name));
  }
  Value::Dict kept = config.AsDict();
  const std::set<std::string> outdated = {"num_labels", "_num_labels", "problem_type",
                                          "torch_dtype"};
  std::erase_if(kept, [&](const auto& entry) { return outdated.contains(entry.first.AsString()); });
  Value saved = kept;
  saved.Set("architectures", Value::List{TextConfig::FromJson(config).class_name});
  saved.Set("dtype", std::string(state.front().second.AsTensor().type().name));
  saved.Set("id2label", by_id);
  saved.Set("label2id", by_name);

  std::filesystem::create_directories(folder);
  WriteSafetensorsFile(state, folder / "model.safetensors");
  WriteAtomically(folder / "tokenizer.json", ToJson(tokenizer));
  WriteAtomically(folder / "tokenizer_config.json", ToJson(tokenizer_settings, 2));
  WriteAtomically(folder / "config.json", ToJson(saved, 2));
}

}  // namespace lockstep
