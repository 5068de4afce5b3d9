#include "models/text/model_folder.h"

#include <set>

#include "absl/strings/strip.h"
#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/text/families/families.h"
#include "models/text/parts/text_config.h"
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

}  // namespace

ModelFolder ModelFolder::Open(FoundModel found, bool with_weights) {
  if (!found.files) {
    throw InputError("the model '", found.name,
                     "' is a file; name a text model's folder, a run of nli or a model on the hub");
  }
  ModelFiles& files = *found.files;
  ModelFolder model{.name = found.name, .config = found.config};
  WhileUsing("the config.json of " + model.name, [&] {
    kTextModelFormat.RefuseNewer(model.config);
    ReadTextConfig(model.config);
  });
  if (const auto settings = files.Find("tokenizer_config.json"))
    model.tokenizer_settings = ReadJsonObject(*settings);
  model.tokenizer = WithSettings(ReadTokenizer(files, model), model.tokenizer_settings);
  if (!with_weights) return model;
  model.tensors = WeightsFile::Joined(found.Weights()).Use([](const Value& content) {
    return content.AsDict();
  });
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
  return WhileUsing("the id2label of " + name, [&] { return LabelNamesIn(config); });
}

void ModelFolder::Save(const std::filesystem::path& folder, const Value::Dict& state,
                       const std::vector<std::string>& labels, const Value::Dict& extra) const {
  Value::Dict kept = config.AsDict();
  const std::set<std::string> outdated = {"num_labels", "_num_labels", "torch_dtype", kTaskKey};
  std::erase_if(kept, [&](const auto& entry) { return outdated.contains(entry.first.AsString()); });
  Value saved = kept;
  saved.Set("architectures", Value::List{ReadTextConfig(config).class_name});
  saved.Set("dtype", std::string(state.front().second.AsTensor().type().name));
  for (const auto& [key, value] : LabelEntries(labels)) saved.Set(key.AsString(), value);
  for (const auto& [key, value] : extra) saved.Set(key.AsString(), value);
  // CrossEncoder would pass a lone output through a sigmoid.
  if (saved.Or("problem_type", "").AsString() == "regression") {
    const char* const identity = "torch.nn.modules.linear.Identity";
    saved.Set("sbert_ce_default_activation_function", identity);
    saved.Set("sentence_transformers", Value::Dict{{"activation_fn", identity}});
  }
  saved.Set(kTextModelFormat.key, kTextModelFormat.version);

  ModelFolder{name, saved, tokenizer, tokenizer_settings, state}.Write(folder);
}

void ModelFolder::Write(const std::filesystem::path& folder) const {
  std::filesystem::create_directories(folder);
  WriteSafetensorsFile(tensors, folder / "model.safetensors");
  WriteAtomically(folder / "tokenizer.json", ToJson(tokenizer));
  WriteAtomically(folder / "tokenizer_config.json", ToJson(tokenizer_settings, 2));
  WriteAtomically(folder / "config.json", ToJson(config, 2));
}

}  // namespace lockstep
