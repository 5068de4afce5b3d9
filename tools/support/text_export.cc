#include "tools/support/text_export.h"

#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "distributed/base/log.h"
#include "distributed/base/printable.h"
#include "models/io/output.h"
#include "models/text/export/text_onnx.h"
#include "models/text/families/families.h"
#include "trainers/quantization/compare_texts.h"
#include "trainers/text/predict/inference_model.h"
#include "trainers/text/sentences/sentence_tokenizer.h"
#include "trainers/text/text_head.h"
#include "trainers/text/text_model.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// These set the length at which the model's texts are cut, as `embed` or `predict` would, and
// return it.
int64_t ChooseLength(SentenceFolder& model, const NliOptions& options) {
  return SentenceTokenizer(model, {options.GivenMaxLength()}).max_length();
}

int64_t ChooseLength(const ModelFolder& model, NliOptions options) {
  const TextConfig config = ReadTextConfig(model.config);
  UseForInference(model, config, options);
  OpenTokenizer(options.max_length, model, config);  // It checks the length.
  return options.max_length;
}

// Returns a file in the folder of `out` that needs the tokenizer or the config there as it is.
std::optional<fs::path> OtherOwner(const fs::path& out) {
  const fs::path folder = fs::absolute(out).parent_path();
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    const bool is_model =
        file.filename() != out.filename() &&
        std::set<fs::path>{".onnx", ".safetensors", ".bin"}.contains(file.extension());
    const bool is_foreign =
        file.filename() == "config.json" && !absl::StrContains(FileText(file), "\"model_type\"");
    if (is_model || is_foreign) return file.filename();
  }
  return std::nullopt;
}

// The model's own folder has the other files already, and so has that of another export of it.
void LeaveOutPresentFiles(ExportedFiles& files, const fs::path& out, const ModelFolder& model) {
  std::error_code absent;
  const bool is_at_home = fs::equivalent(fs::absolute(out).parent_path(), model.name, absent) &&
                          fs::exists(out.parent_path() / "tokenizer_config.json", absent);
  std::erase_if(files, [&](const auto& file) {
    return file.first != out && (is_at_home || FileText(file.first) == file.second);
  });

  for (const fs::path& path : std::views::keys(files)) {
    if (path == out || !fs::exists(path, absent)) continue;
    if (const std::optional<fs::path> owner = OtherOwner(out))
      throw InputError("the export needs a ", path.string(), " of its own, and that folder's ",
                       owner->string(),
                       " is from something else; give the model a folder to itself");
  }
}

// sentence-transformers does these steps itself, but a bare runtime does not.
void WarnOfStepsOutside(const SentenceSteps& steps) {
  if (const std::string prompt = steps.Prompt(""); !prompt.empty())
    LogWarning(absl::StrCat("put the model's prompt ", Excerpt(prompt),
                            " before each text, as the ONNX model does not"));
  if (steps.lowercases) LogWarning("put each text in lower case, as the ONNX model does not");
  if (!steps.pools_prompt)
    LogWarning(
        "the model leaves a prompt out of its pooling, and the output sentence_embedding does not; "
        "with a prompt, pool last_hidden_state");
}

}  // namespace

void ExportTextAsOnnx(FoundModel found, NliOptions options, const TextExport& request) {
  const auto& [out, overwrite, inputs, int8, data] = request;
  options.model = found.name;
  ModelFolder model = ModelFolder::Open(found);
  if (const std::string task = model.OtherTask(); !task.empty())
    throw InputError(model.name, " is for ", task,
                     "; only classifiers of whole texts and sentence encoders are written as ONNX");
  const int64_t outputs = OutputsOf(model);
  auto encoder = outputs > 0 ? std::nullopt : std::optional(SentenceFolder::Open(std::move(found)));

  const int64_t length = encoder ? ChooseLength(*encoder, options) : ChooseLength(model, options);
  StateTruncation(encoder ? encoder->encoder : model, length);
  ExportedFiles files = encoder ? SentenceEncoderAsOnnx(*encoder, out, int8)
                                : ClassifierAsOnnx(model, outputs, out, int8);
  LeaveOutPresentFiles(files, out, model);

  const auto paths = std::views::keys(files);
  Output output({paths.begin(), paths.end()}, overwrite, inputs);
  if (!data.empty())
    encoder ? CompareEncoderInInt8(*encoder, options, data)
            : CompareClassifierInInt8(options, data);
  for (const auto& [path, bytes] : files) output.Write(path, bytes);
  output.Commit();

  if (encoder) WarnOfStepsOutside(encoder->steps);
  LogProgress(absl::StrCat("=> wrote ", model.name, " as a ",
                           encoder ? "sentence encoder" : "classifier", " for up to ", length,
                           " tokens, with its tokenizer beside it"));
}

}  // namespace lockstep
