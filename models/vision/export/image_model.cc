#include "models/vision/export/image_model.h"

#include <torch/types.h>

#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "models/io/atomic_file.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/vision/families.h"
#include "models/vision/vit.h"
#include "models/weights/safetensors.h"
#include "models/weights/state_dict.h"

namespace lockstep {

ImageModel::ImageModel(const BackboneFile& file, Architecture for_export)
    : architecture(std::move(for_export)), classes(file.classes), task(file.task) {
  if (!file.HasBatchNorm() && !file.family->has_transformer_blocks) {
    throw InputError(file.name,
                     " has group or instance norm, which only .pth and .safetensors files take");
  }
  const auto backbone = MakeBackbone(architecture);
  file.LoadInto(*backbone);
  Value state = StateDict(*backbone);
  if (file.family == &VitFamily()) {
    VitConfig config = VitConfig::Of(architecture.settings);
    const int64_t grid = architecture.input.image_size / config.patch_size;
    state.Set("pos_embed",
              Store(ResizePositions(Restore(state.At("pos_embed").AsTensor()), config, grid)));
    config.grid = grid;
    architecture.settings = config.Settings();
  }
  tensors = state.AsDict();
  if (file.outputs() > 0) {
    const LinearHead head(architecture.feature_dim, file.outputs(), LinearInit::kPyTorch);
    WhileUsing(file.name, [&] { LoadStateDict(head, file.classifier); });
    classifier = StateDict(head);
  }
  while (std::ssize(classes) < file.outputs()) classes.push_back(std::to_string(classes.size()));
  for (const char* name : {"exif_rotate", "pixel_range", "bands"}) {
    const Value value = file.training_flags.Or(name, false);
    if (ToJson(value) != "false" && ToJson(value) != "[]") reading_flags.emplace_back(name, value);
  }
}

void ImageModel::Write(const Folder& folder, const std::filesystem::path& path) const {
  namespace fs = std::filesystem;
  const Value old = ParseJson(FileText(path / "config.json")).value_or(Value());
  const bool is_export =
      old.Find(kImageModelFormat.key) != nullptr && old.Find("vocab_size") == nullptr;
  if (fs::exists(path) &&
      (!fs::is_directory(path) || (!is_export && (fs::exists(path / "config.json") ||
                                                  fs::exists(path / "model.safetensors"))))) {
    throw InputError(
        path.string(),
        " is a file, or holds a model or a run that is no export; name another folder");
  }
  Value::Dict config = folder.config;
  config.insert(config.end(), task.begin(), task.end());
  config.emplace_back(kImageModelFormat.key, kImageModelFormat.version);
  if (!reading_flags.empty()) config.emplace_back("lockstep_flags", reading_flags);
  fs::create_directories(path);
  // Until all is written, the config describes no model, so an interrupted export opens nowhere.
  WriteAtomically(path / "config.json",
                  ToJson(Value::Dict{{kImageModelFormat.key, kImageModelFormat.version}}));
  WriteSafetensorsFile(folder.tensors, path / "model.safetensors");
  fs::remove(path / "preprocessor_config.json");
  if (!folder.preprocessor.empty())
    WriteAtomically(path / "preprocessor_config.json", ToJson(folder.preprocessor, 2) + "\n");
  WriteAtomically(path / "config.json", ToJson(config, 2) + "\n");
}

}  // namespace lockstep
