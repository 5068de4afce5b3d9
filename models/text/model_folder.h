// Reads and writes a Hugging Face model folder.

#ifndef LOCKSTEP_MODELS_TEXT_MODEL_FOLDER_H_
#define LOCKSTEP_MODELS_TEXT_MODEL_FOLDER_H_

#include <filesystem>
#include <string>
#include <vector>

#include "models/io/output.h"
#include "models/io/value.h"
#include "models/repository/repository.h"

namespace lockstep {

struct ModelFolder {
  // Reads safetensors or pytorch_model.bin, whole or in shards, with any LoRA adapter, and
  // tokenizer.json or the older vocabulary files. A family that is not supported is refused before
  // its weights are fetched. Throws InputError.
  static ModelFolder Open(FoundModel found, bool with_weights = true);

  // Makes this an untrained baseline of `type`, keeping only the tokenizer and the word embeddings.
  void TurnIntoBaseline(const std::string& type);

  // Returns transformers' name for the task of the model's head, such as TokenClassification, if
  // that does not classify whole texts. Otherwise returns "".
  std::string OtherTask() const;

  // Returns the names in config.json's id2label, by class.
  std::vector<std::string> LabelNames() const;

  // Returns the name and the text of the tokenizer's files, and of a config.json.
  std::vector<std::pair<std::string, std::string>> JsonFiles(const Value& saved_config) const;

  // Writes the model as it is, with safetensors and tokenizer.json, to an output of FilesOfExport.
  void Write(const std::filesystem::path& folder, Output& output) const;

  // Writes a sequence classifier and its tokenizer. from_pretrained opens all but a baseline.
  // `extra` adds or replaces entries of config.json, such as the problem_type.
  void Save(const std::filesystem::path& folder, const Value::Dict& state,
            const std::vector<std::string>& labels, const Value::Dict& extra = {}) const;

  // Writes an encoder with no head, whose tensors have no prefix, and its tokenizer.
  void SaveEncoder(const std::filesystem::path& folder, const Value::Dict& state) const;

  std::string name;
  Value config;
  Value tokenizer;
  Value tokenizer_settings = Value::Dict();
  Value::Dict tensors;
  // If set, its classes are in the ANLI scripts' order, whatever the config says.
  bool has_script_classes = false;
};

}  // namespace lockstep

#endif  // LOCKSTEP_MODELS_TEXT_MODEL_FOLDER_H_
