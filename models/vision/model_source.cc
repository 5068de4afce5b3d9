#include "models/vision/model_source.h"

#include "distributed/base/file_text.h"
#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/vision/families.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// A mistyped path should not be sent to the hub.
bool CouldBeOnTheHub(const fs::path& name) {
  const std::string extension = name.extension();
  for (const char* of_files : {".tar", ".pth", ".pt", ".ckpt", ".bin", ".pkl", ".safetensors"}) {
    if (extension == of_files) return false;
  }
  std::error_code absent;
  return name.is_relative() && std::ranges::count(name.native(), '/') == 1 &&
         !fs::exists(name.parent_path(), absent);
}

Architecture ReadArchitecture(const Value& config) {
  for (const BackboneFamily* family : BackboneFamilies()) {
    if (std::optional<Architecture> architecture = family->read_config(config))
      return *architecture;
  }
  if (config.Find("vocab_size") != nullptr) {
    throw InputError(
        "it is a text model, of the type ", ToJson(config.Or("model_type", {})),
        "; name an image model such as timm/resnet18.a1_in1k, or give this one to nli");
  }
  throw InputError("its architecture, ",
                   ToJson(config.Or("architecture", config.Or("model_type", {}))),
                   ", is not supported; use a plain ResNet, ResNeXt, ViT or DINOv2");
}

std::vector<std::string> ReadClasses(const Value& config) {
  const Value names = config.Or("id2label", config.Or("label_names", Value::List()));
  std::vector<std::string> classes;
  if (const auto* list = names.If<Value::List>()) {
    for (const Value& name : *list)
      classes.push_back(name.If<std::string>() != nullptr ? name.AsString() : ToJson(name));
    return classes;
  }
  while (classes.size() < names.AsDict().size())
    classes.push_back(names.At(std::to_string(classes.size())).AsString());
  return classes;
}

}  // namespace

ModelSource FindModel(const std::string& name, const HubOptions& hub) {
  const fs::path path = name;
  if (std::error_code absent;
      !fs::is_directory(path, absent) && (fs::exists(path, absent) || !CouldBeOnTheHub(path)))
    return {name, path};
  ModelFiles files(name, hub);
  const auto read = [](const fs::path& file) {
    return WhileUsing(file.string(), [&] { return RequireJson(FileText(file)); });
  };
  const std::optional<fs::path> config_file = files.Find("config.json");
  if (!config_file) files.Lacks("config.json");
  const Value config = read(*config_file);
  if (config.Find("trainer") != nullptr) {
    if (config.At("trainer").AsString() == "nli")
      throw InputError(name, " is a run of nli, and holds no image model");
    const fs::path best = path / "model_best.pth.tar";
    const fs::path chosen = fs::exists(best) ? best : path / "checkpoint.pth.tar";
    return {chosen, chosen};
  }

  ModelSource source{.name = name, .training_flags = config.Or("lockstep_flags", {})};
  Architecture architecture = WhileUsing(name, [&] {
    kImageModelFormat.RefuseNewer(config);
    source.classes = ReadClasses(config);
    return ReadArchitecture(config);
  });
  if (config.Find("architecture") != nullptr) {
    architecture.input = WhileUsing(
        name, [&] { return Preprocessing::FromTimm(config.Or("pretrained_cfg", config)); });
  } else if (const std::optional<fs::path> file = files.Find("preprocessor_config.json")) {
    architecture.input = WhileUsing(name, [&, settings = read(*file)] {
      return Preprocessing::FromTransformers(settings, config.At("model_type").AsString());
    });
  } else {
    architecture.caveat =
        "it has no preprocessor_config.json, so ImageNet's mean and deviation are assumed";
  }
  source.architecture = architecture;
  for (const char* file : {"model.safetensors", "pytorch_model.bin"}) {
    if (const std::optional<fs::path> weights = files.Find(file)) {
      source.weights = *weights;
      return source;
    }
  }
  files.Lacks("model.safetensors or pytorch_model.bin");
}

}  // namespace lockstep
