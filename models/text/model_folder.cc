#include "models/text/model_folder.h"

#include <set>

#include "absl/strings/strip.h"
#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/text/families/families.h"
#include "models/text/text_config.h"
#include "models/text/tokenizer/sentence_piece.h"
#include "models/text/tokenizer/vocabulary_files.h"
#include "models/weights/safetensors.h"
#include "models/weights/weights_file.h"

namespace lockstep {
namespace {

Value ReadTokenizer(ModelFiles& files, const ModelFolder& model) {
  WhileUsing("the tokenizer_config.json of " + files.name(),
             [&] { RequireSwitch(model.tokenizer_settings, "split_by_punct", false); });
  if (const auto whole = files.Find("tokenizer.json")) return ReadJsonObject(*whole);
  const std::string subject = "the vocabulary of " + files.name();
  if (const auto pieces = files.Find("vocab.txt")) {
    return WhileUsing(subject, [&] { return DescribeWordPiece(FileText(*pieces)); });
  }
  for (const char* name : {"spiece.model", "sentencepiece.bpe.model", "spm.model"}) {
    const auto pieces = files.Find(name);
    if (!pieces) continue;
    return WhileUsing(pieces->string(), [&] {
      return DescribeSentencePiece(FileText(*pieces), model.config.At("model_type").AsString(),
                                   model.tokenizer_settings);
    });
  }
  const auto vocabulary = files.Find("vocab.json");
  const auto merges = files.Find("merges.txt");
  if (!vocabulary || !merges)
    files.Lacks("tokenizer.json, vocab.txt, a SentencePiece model, or vocab.json with merges.txt");
  return WhileUsing(
      subject, [&] { return DescribeBytePairs(ReadJsonObject(*vocabulary), FileText(*merges)); });
}

std::vector<std::filesystem::path> FindWeights(ModelFiles& files) {
  for (const std::string name : {"model.safetensors", "pytorch_model.bin"}) {
    if (const auto whole = files.Find(name)) return {*whole};
    const auto index = files.Find(name + ".index.json");
    if (!index) continue;
    std::set<std::string> shards;
    WhileUsing(index->string(), [json = ReadJsonObject(*index), &shards] {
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

Value ReadJsonObject(const std::filesystem::path& path) {
  return WhileUsing(path.string(), [&] {
    Value json = RequireJson(FileText(path));
    if (!json.If<Value::Dict>()) throw InputError("it is not a JSON object");
    return json;
  });
}

ModelFolder ModelFolder::Open(ModelFiles& files, bool with_weights) {
  const auto config = files.Find("config.json");
  if (!config) files.Lacks("config.json");
  ModelFolder model{.name = files.name(), .config = ReadJsonObject(*config)};
  WhileUsing("the config.json of " + model.name, [&] {
    kTextModelFormat.RefuseNewer(model.config);
    ReadTextConfig(model.config);
  });
  if (const auto settings = files.Find("tokenizer_config.json"))
    model.tokenizer_settings = ReadJsonObject(*settings);
  model.tokenizer = WithSettings(ReadTokenizer(files, model), model.tokenizer_settings);
  if (!with_weights) return model;
  for (const std::filesystem::path& path : FindWeights(files)) {
    WeightsFile(path).Use([&](const Value& content) {
      model.tensors.insert(model.tensors.end(), content.AsDict().begin(), content.AsDict().end());
    });
  }
  return model;
}

void ModelFolder::TurnIntoBaseline(const std::string& type) {
  if (config.At("model_type").AsString() == type) return;  // It is a trained baseline already.
  const TextConfig source = ReadTextConfig(config);
  config = Value::Dict{{"model_type", type},
                       {"vocab_size", source.vocab_size},
                       {"embedding_size", source.embedding_size}};
  const std::string words = source.words + ".weight";
  std::erase_if(tensors, [&](const auto& entry) {
    return absl::StripPrefix(entry.first.AsString(), source.prefix) != words;
  });
  for (auto& entry : tensors) entry.first = ReadTextConfig(config).words + ".weight";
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
                       const std::vector<std::string>& labels, const Value::Dict& extra) const {
  Value::Dict by_id;
  Value::Dict by_name;
  for (const std::string& label : labels) {
    by_id.emplace_back(std::to_string(by_name.size()), label);
    by_name.emplace_back(label, std::ssize(by_name));
  }
  Value::Dict kept = config.AsDict();
  const std::set<std::string> outdated = {"num_labels", "_num_labels", "torch_dtype", kTextTaskKey};
  std::erase_if(kept, [&](const auto& entry) { return outdated.contains(entry.first.AsString()); });
  Value saved = kept;
  saved.Set("architectures", Value::List{ReadTextConfig(config).class_name});
  saved.Set("dtype", std::string(state.front().second.AsTensor().type().name));
  saved.Set("id2label", by_id);
  saved.Set("label2id", by_name);
  saved.Set("problem_type", labels.size() == 1 ? "regression" : "single_label_classification");
  if (labels.size() == 1) {  // CrossEncoder would pass a lone output through a sigmoid.
    const char* const identity = "torch.nn.modules.linear.Identity";
    saved.Set("sbert_ce_default_activation_function", identity);
    saved.Set("sentence_transformers", Value::Dict{{"activation_fn", identity}});
  }
  for (const auto& [key, value] : extra) saved.Set(key.AsString(), value);
  saved.Set(kTextModelFormat.key, kTextModelFormat.version);

  std::filesystem::create_directories(folder);
  WriteSafetensorsFile(state, folder / "model.safetensors");
  WriteAtomically(folder / "tokenizer.json", ToJson(tokenizer));
  WriteAtomically(folder / "tokenizer_config.json", ToJson(tokenizer_settings, 2));
  WriteAtomically(folder / "config.json", ToJson(saved, 2));
}

}  // namespace lockstep
