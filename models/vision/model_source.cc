#include "models/vision/model_source.h"

#include "distributed/base/input_error.h"
#include "models/io/format_version.h"
#include "models/io/json.h"
#include "models/vision/families.h"

namespace lockstep {
namespace {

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
                   ", is not supported; use a plain ResNet, ResNeXt, ViT or DINOv2");
}

}  // namespace

ModelSource ImageModelOf(FoundModel found) {
  const std::string& name = found.name;
  if (!found.files) return {name, found.Weights()};
  const Value& config = found.config;
  ModelSource source{
      .name = name, .training_flags = config.Or("lockstep_flags", {}), .config = config};
  Architecture architecture = WhileUsing(name, [&] {
    kImageModelFormat.RefuseNewer(config);
    source.classes = LabelNamesIn(config);
    return ReadArchitecture(config);
  });
  if (config.Find("architecture") != nullptr) {
    architecture.input = WhileUsing(
        name, [&] { return Preprocessing::FromTimm(config.Or("pretrained_cfg", config)); });
  } else if (const std::optional<fs::path> file = found.files->Find("preprocessor_config.json")) {
    architecture.input = WhileUsing(name, [&, settings = ReadJsonObject(*file)] {
      return Preprocessing::FromTransformers(settings, config.At("model_type").AsString());
    });
  } else {
    architecture.caveat =
        "it has no preprocessor_config.json, so ImageNet's mean and deviation are assumed";
  }
  source.architecture = architecture;
  source.weights = found.Weights();
  return source;
}

}  // namespace lockstep
