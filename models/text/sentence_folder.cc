#include "models/text/sentence_folder.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/strip.h"
#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/hub.h"
#include "models/io/json.h"
#include "models/io/value.h"
#include "models/repository/repository.h"
#include "models/text/families/families.h"
#include "models/text/model_folder.h"
#include "models/text/parts/text_config.h"
#include "models/text/sentence_steps.h"
#include "models/weights/safetensors.h"
#include "models/weights/state_dict.h"
#include "models/weights/weights_file.h"

namespace lockstep {
namespace {

Value::Dict TensorsIn(ModelFiles files) {
  std::optional<std::filesystem::path> file = files.Find("model.safetensors");
  if (!file) file = files.Find("pytorch_model.bin");
  if (!file) files.Lacks("model.safetensors or pytorch_model.bin for its Dense step");
  return WeightsFile(*file).Use([](const Value& content) { return content.AsDict(); });
}

}  // namespace

SentenceFolder SentenceFolder::Open(FoundModel found) {
  if (!found.is_text()) {
    throw InputError(found.name,
                     " is no text model; name a text model's folder, or one on the hub such as "
                     "sentence-transformers/all-MiniLM-L6-v2");
  }
  const ModelFiles files = found.FilesWith({"modules.json"});
  SentenceFolder folder{.steps =
                            WhileUsing(found.name, [&] { return SentenceSteps::Read(files); })};
  folder.encoder = ModelFolder::Open(std::move(found));
  for (size_t i = 0; i < folder.steps.steps.size(); ++i) {
    if (!folder.steps.steps[i].is_dense()) continue;
    const Value::Dict tensors = TensorsIn(files.In(folder.steps.step_sources[i]));
    std::ranges::move(WithPrefix(tensors, folder.steps.FolderOf(i) + "."),
                      std::back_inserter(folder.encoder.tensors));
  }
  return folder;
}

std::vector<std::pair<std::string, std::string>> SentenceFolder::FilesOfSteps(
    const Value::Dict& state) const {
  std::vector<std::pair<std::string, std::string>> files;
  for (const auto& [name, settings] : steps.Files(ReadTextConfig(encoder.config).hidden_size))
    files.emplace_back(name, ToJson(settings, 2));
  for (size_t i = 0; i < steps.steps.size(); ++i) {
    if (!steps.steps[i].is_dense()) continue;
    std::string& weights = files.emplace_back(steps.FolderOf(i) + "/model.safetensors", "").second;
    WriteSafetensors(WithoutPrefix(state, steps.FolderOf(i) + "."),
                     [&](std::string_view bytes) { weights += bytes; });
  }
  return files;
}

void SentenceFolder::Save(const std::filesystem::path& folder, const Value::Dict& state) const {
  const TextConfig config = ReadTextConfig(encoder.config);
  for (const auto& [name, bytes] : FilesOfSteps(state)) {
    std::filesystem::create_directories((folder / name).parent_path());
    WriteAtomically(folder / name, bytes);
  }

  // Nothing reads the pooler, but transformers would warn that it is missing. DeBERTa's is a part
  // of its head.
  Value::Dict tensors = WithoutPrefix(state, config.prefix);
  for (const auto& [name, tensor] : encoder.tensors) {
    const std::string own(absl::StripPrefix(name.AsString(), config.prefix));
    if (own.starts_with("pooler.") && !config.pooler.starts_with("pooler."))
      tensors.emplace_back(own, Store(Restore(tensor.AsTensor())));
  }
  encoder.SaveEncoder(folder, tensors);
}

}  // namespace lockstep
