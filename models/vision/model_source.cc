#include "models/vision/model_source.h"

#include "absl/strings/str_cat.h"
#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/repository/known_keys.h"
#include "models/vision/families.h"

namespace lockstep {
namespace {

// An export that does not state `exif_rotate` was trained without it.
Value FlagsIn(const Value& config) {
  if (config.Find(kImageModelFormat.key) == nullptr) return {};
  Value flags = config.Or("lockstep_flags", Value::Dict());
  flags.Set("exif_rotate", flags.Or("exif_rotate", false));
  return flags;
}

namespace fs = std::filesystem;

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
                   ", is not supported; use a plain ", FamilyNames());
}

void ReadProcessor(FoundModel& found, Architecture& architecture) {
  constexpr char kFile[] = "preprocessor_config.json";
  const std::string& type = found.config.At("model_type").AsString();
  if (const std::optional<fs::path> file = found.FilesWith({kFile}).Find(kFile)) {
    const Value settings = ReadJsonObject(*file);
    architecture.input =
        WhileUsing(found.name, [&] { return Preprocessing::FromTransformers(settings, type); });
    AccountForKeys(SettingsFile::kPreprocessorConfig, settings, found.name);
    return;
  }
  // These are what the published models of each type take.
  if (type == "vit")
    architecture.input = Preprocessing::FromTransformers(
        Value::Dict{{"size", Value::Dict{{"height", architecture.input.image_size.height},
                                         {"width", architecture.input.image_size.width}}}},
        type);
  architecture.caveat =
      absl::StrCat("it has no ", kFile, ", so ",
                   type == "vit" ? "a mean and deviation of 0.5" : "ImageNet's mean and deviation",
                   " are assumed; copy that file from the base model into its folder");
}

}  // namespace

ModelSource ImageModelOf(FoundModel found) {
  const std::string& name = found.name;
  if (!found.files) return {name, found.Weights()};
  const Value& config = found.config;
  ModelSource source{
      .name = name, .training_flags = FlagsIn(config), .config = config, .adapter = found.adapter};
  Architecture architecture = WhileUsing(name, [&] {
    kImageModelFormat.RefuseNewer(config);
    source.classes = LabelNamesIn(config);
    return ReadArchitecture(config);
  });
  if (config.Find("architecture") != nullptr) {
    const Value input = config.Or("pretrained_cfg", config);
    architecture.input = WhileUsing(name, [&] { return Preprocessing::FromTimm(input); });
    Value keys = config;
    for (const auto& [key, value] : input.AsDict()) keys.Set(key.AsString(), value);
    AccountForKeys(SettingsFile::kTimmConfig, keys, name);
  } else {
    AccountForKeys(SettingsFile::kConfig, config, name);
    ReadProcessor(found, architecture);
  }
  source.architecture = architecture;
  source.weights = found.Weights();
  return source;
}

}  // namespace lockstep
