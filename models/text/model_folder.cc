#include "models/text/model_folder.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/repository/known_keys.h"
#include "models/repository/lora.h"
#include "models/text/families/families.h"
#include "models/text/parts/text_config.h"
#include "models/text/tokenizer/sentence_piece.h"
#include "models/text/tokenizer/tokenizer_settings.h"
#include "models/text/tokenizer/vocabulary_files.h"
#include "models/weights/safetensors.h"
#include "models/weights/unwrap.h"
#include "models/weights/weights_file.h"

namespace lockstep {
namespace {

Value OptionalJson(ModelFiles& files, const std::string& name) {
  const std::optional<std::filesystem::path> file = files.Find(name);
  return file ? ReadJsonObject(*file) : Value::Dict();
}

// Reads the files that came before tokenizer.json.
Value ReadVocabulary(ModelFiles& files, const ModelFolder& model, const std::string& family) {
  const std::string subject = "the vocabulary of " + files.name();
  if (const auto pieces =
          family.empty() || family == "bert" ? files.Find("vocab.txt") : std::nullopt)
    return WhileUsing(subject, [&] { return DescribeWordPiece(FileText(*pieces)); });
  for (const char* name : {"spiece.model", "sentencepiece.bpe.model", "spm.model"}) {
    const auto pieces = files.Find(name);
    if (!pieces) continue;
    return WhileUsing(pieces->string(), [&] {
      return DescribeSentencePiece(
          FileText(*pieces), family.empty() ? model.config.At("model_type").AsString() : family,
          model.tokenizer_settings);
    });
  }
  const auto vocabulary = files.Find("vocab.json");
  const auto merges = files.Find("merges.txt");
  if (!vocabulary || !merges)
    files.Lacks(
        "tokenizer.json, vocab.txt, a SentencePiece model, or vocab.json with merges.txt; save the "
        "base model's tokenizer there, with save_pretrained");
  return WhileUsing(
      subject, [&] { return DescribeBytePairs(ReadJsonObject(*vocabulary), FileText(*merges)); });
}

void ReadTokenizer(ModelFiles& files, ModelFolder& model) {
  const std::string subject = "the tokenizer_config.json of " + files.name();
  Value& settings = model.tokenizer_settings = OptionalJson(files, "tokenizer_config.json");
  const std::optional<std::filesystem::path> whole = files.Find("tokenizer.json");
  Value::Dict defaults =
      whole ? Value::Dict() : OptionalJson(files, "special_tokens_map.json").AsDict();
  defaults.emplace_back("tokenizer_class", model.config.Or("tokenizer_class", {}));
  for (const auto& [key, value] : defaults) {
    if (!value.IsNone() && settings.Find(key.AsString()) == nullptr)
      settings.Set(key.AsString(), value);
  }
  const std::string family =
      WhileUsing(subject, [&] { return FamilyOfClass(settings, whole.has_value()); });
  AccountForKeys(SettingsFile::kTokenizerConfig, settings, files.name());

  const Value description = whole ? ReadJsonObject(*whole) : ReadVocabulary(files, model, family);
  const Value added = whole ? Value::Dict() : OptionalJson(files, "added_tokens.json");
  WhileUsing(subject, [&] {
    model.tokenizer = WithAddedTokens(WithSettings(description, settings), settings, added);
    RequireAgreement(model.tokenizer, settings);
  });
}

// A model of the config's sizes might not fit in memory, so they are held to the weights first.
void RequireSizes(const TextConfig& config, const Value::Dict& tensors) {
  std::set<int64_t> sizes = {0};
  for (const auto& entry : tensors) {
    if (const auto* tensor = entry.second.If<StoredTensor>())
      sizes.insert(tensor->sizes().begin(), tensor->sizes().end());
  }
  for (const int64_t size : {config.vocab_size, config.embedding_size, config.hidden_size,
                             config.encoder.intermediate_size, config.decoder.intermediate_size}) {
    if (!sizes.contains(size))
      throw InputError("its config.json has a size of ", size,
                       ", and none of its tensors does; they do not belong together");
  }
}

// An adapter brings a classifier, of which its base model's config knows nothing.
void DescribeAdaptersClassifier(ModelFolder& model) {
  const TextConfig config = ReadTextConfig(model.config);
  const auto weight = std::ranges::find(model.tensors, config.classifier + ".weight",
                                        [](const auto& entry) { return entry.first.AsString(); });
  if (weight == model.tensors.end() || !model.OtherTask().empty()) return;
  model.config.Set("architectures", Value::List{config.class_name});
  const int64_t classes = weight->second.AsTensor().sizes().at(0);
  if (std::ssize(model.LabelNames()) == classes) return;
  std::vector<std::string> names;
  while (std::ssize(names) < classes) names.push_back(absl::StrCat("LABEL_", names.size()));
  for (const auto& [key, value] : LabelEntries(names)) model.config.Set(key.AsString(), value);
}

// It also drops the keys that any training makes outdated.
Value WithoutKeys(const Value& config, std::set<std::string> keys) {
  keys.insert({"num_labels", "_num_labels", "torch_dtype", "sbert_ce_default_activation_function",
               "sentence_transformers", kTaskKey});
  Value::Dict kept = config.AsDict();
  std::erase_if(kept, [&](const auto& entry) { return keys.contains(entry.first.AsString()); });
  return kept;
}

void WriteFolder(const ModelFolder& model, Value config, const Value::Dict& state,
                 const std::filesystem::path& folder) {
  config.Set("dtype", std::string(state.front().second.AsTensor().type().name));
  config.Set(kTextModelFormat.key, kTextModelFormat.version);
  std::filesystem::create_directories(folder);
  WriteSafetensorsFile(state, folder / "model.safetensors");
  for (const auto& [file, text] : model.JsonFiles(config)) WriteAtomically(folder / file, text);
}

}  // namespace

ModelFolder ModelFolder::Open(FoundModel found, bool with_weights) {
  if (!found.files) {
    throw InputError("the model '", found.name,
                     "' is a file; name a text model's folder, a run of nli or a model on the hub");
  }
  ModelFolder model{.name = found.name, .config = found.config};
  WhileUsing("the config.json of " + model.name, [&] {
    kTextModelFormat.RefuseNewer(model.config);
    ReadTextConfig(model.config);
  });
  AccountForKeys(SettingsFile::kConfig, model.config, model.name);
  ReadTokenizer(
      found.FilesWith({"tokenizer_config.json", "tokenizer.json", "vocab.txt", "vocab.json"}),
      model);
  if (!with_weights) return model;

  model.tensors = OpenWeights(found.Weights(), found.adapter).Use([&](const Value& content) {
    if (const TextConfig config = ReadTextConfig(model.config); !config.is_baseline())
      RequireSizes(config, content.AsDict());
    return Unwrapped(content.AsDict());
  });
  if (found.adapter) WhileUsing(model.name, [&] { DescribeAdaptersClassifier(model); });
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

std::string ModelFolder::OtherTask() const {
  const std::string classes = ToJson(config.Or("architectures", {}));
  for (const char* task : {"TokenClassification", "QuestionAnswering", "MultipleChoice"}) {
    if (absl::StrContains(classes, absl::StrCat("For", task))) return task;
  }
  return "";
}

std::vector<std::string> ModelFolder::LabelNames() const {
  return WhileUsing("the id2label of " + name, [&] { return LabelNamesIn(config); });
}

void ModelFolder::Save(const std::filesystem::path& folder, const Value::Dict& state,
                       const std::vector<std::string>& labels, const Value::Dict& extra) const {
  Value saved = WithoutKeys(config, {});
  saved.Set("architectures", Value::List{ReadTextConfig(config).class_name});
  for (const auto& [key, value] : LabelEntries(labels)) saved.Set(key.AsString(), value);
  for (const auto& [key, value] : extra) saved.Set(key.AsString(), value);
  // CrossEncoder would pass a lone output through a sigmoid.
  if (saved.Or("problem_type", "").AsString() == "regression") {
    const char* const identity = "torch.nn.modules.linear.Identity";
    saved.Set("sbert_ce_default_activation_function", identity);
    saved.Set("sentence_transformers", Value::Dict{{"activation_fn", identity}});
  }
  WriteFolder(*this, saved, state, folder);
}

void ModelFolder::SaveEncoder(const std::filesystem::path& folder, const Value::Dict& state) const {
  Value saved = WithoutKeys(config, {"id2label", "label2id", "problem_type"});
  const std::string class_name = absl::StrReplaceAll(ReadTextConfig(config).class_name,
                                                     {{"ForSequenceClassification", "Model"}});
  saved.Set("architectures", Value::List{class_name});
  WriteFolder(*this, saved, state, folder);
}

std::vector<std::pair<std::string, std::string>> ModelFolder::JsonFiles(
    const Value& saved_config) const {
  return {{"tokenizer.json", ToJson(tokenizer)},
          {"tokenizer_config.json", ToJson(tokenizer_settings, 2)},
          {"config.json", ToJson(saved_config, 2)}};
}

void ModelFolder::Write(const std::filesystem::path& folder, Output& output) const {
  AtomicFile& weights = output.Open(folder / "model.safetensors");
  WriteSafetensors(tensors, [&](std::string_view bytes) { weights.Write(bytes); });
  for (const auto& [file, text] : JsonFiles(config)) output.Write(folder / file, text);
  output.Commit();
}

}  // namespace lockstep
